// Gives every array a place in memory, which turns the array IR into the loop IR.
//
//   y = sweep { i -> x[i] * 2 }  yield y   =>   walk { i -> store(result, i, load(x, i) * 2) }
//
// An array is made where it will be needed, or in place of one that it replaces. Otherwise it gets
// a temporary, and is copied when its region ends, unless a loop can alternate between the two.
#include "passes/buffers/lowering.h"
#include "passes/buffers/pitches.h"
#include "passes/passes.h"

namespace kiln::passes {

using namespace ir;

namespace {

/// A parameter of the loop IR for each leaf. The pitches that they use go into the open region.
Values make_parameters(Builder& builder, const Function& function, const Target& target) {
    const bool reads_views = !target.is_reference && !target.is_distributed && !target.is_cuda();
    SymbolSupply symbols(function);
    Values parameters;
    for (const Leaf& leaf : leaves_of(function.signature)) {
        Type type = leaf.type.shape.empty() ? leaf.type : buffer_type(leaf.type);
        if (reads_views && leaf.role == Leaf::Role::Input && leaf.record == nullptr) {
            const Value& input = function.body.parameters[parameters.size()];
            for (const int axis : axes_free_to_pitch(function.body, input)) {
                const Symbol pitch = symbols.take(leaf.name + "_pitch");
                builder.make(Pitch{pitch, type.shape[axis], leaf.slot, axis}, {});
                type.shape[axis] = Extent(pitch);
            }
        }
        parameters.emplace_back(type, leaf.name);
    }
    return parameters;
}

} // namespace

void run_buffers(Function& function, const Target& target) {
    Builder builder;
    builder.location = function.location;
    builder.open();
    const Values parameters = make_parameters(builder, function, target);
    Storage storage(builder);
    Lowering lowering(builder, storage);
    lowering.map(function.body.parameters, parameters);

    Values destinations;
    for (std::size_t i = 0; const Leaf& leaf : leaves_of(function.signature)) {
        const Value buffer = leaf.type.shape.empty() ? Value() : parameters[i];
        if (leaf.role != Leaf::Role::Input)
            destinations.push_back(buffer);
        if (buffer)
            storage.add_port(
                buffer, leaf.role != Leaf::Role::Result ? function.body.parameters[i] : Value(),
                leaf.role, leaf.stride(target.layout) == 1);
        if (buffer && target.is_reference && leaf.role == Leaf::Role::Input)
            storage.add_view(buffer);
        ++i;
    }
    function.body = builder.close(lowering.lower_region(function.body, destinations));
    function.body.parameters = parameters;
    function.level = Function::Level::Loop;
}

} // namespace kiln::passes
