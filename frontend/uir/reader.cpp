#include "frontend/uir/reader.h"

#include "frontend/limits.h"
#include "frontend/lower/arrays.h"
#include "frontend/uir/ops.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace kiln::frontend::uir {
namespace {

using llvm::StringRef;

struct Buffer {
    Value parameter;
    Values data;
    Memory latest;
    ir::Location written; // where it was declared, or last stored to
};

Memory memory_at(const Line& line, std::size_t i) {
    const Meaning meant = line.meaning(i);
    if (!std::holds_alternative<Memory>(meant))
        line.fail(line.syntax.operands[i].text, "not-memory",
                  line.op() + " needs a `buffer` or an `after` here",
                  "memory is flat, and is loaded and stored whole");
    return std::get<Memory>(meant);
}

Meaning lower_load(const Line& line) {
    return Operand(memory_at(line, 0).contents);
}

/// Lines run in order, so an effect on anything else leaves the memory as it is.
Meaning lower_after(const Line& line) {
    Memory memory = memory_at(line, 0);
    for (std::size_t i = 1; i < line.size(); ++i) {
        const Meaning meant = line.meaning(i);
        const auto* effect = std::get_if<Effect>(&meant);
        if (effect == nullptr)
            line.fail(line.syntax.operands[i].text, "not-an-effect",
                      "`after` needs a `store` or an `assert` here");
        if (effect->made && effect->made->slot == memory.slot &&
            effect->made->version > memory.version)
            memory = *effect->made;
    }
    return memory;
}

Meaning lower_assert(const Line& line) {
    using ir::Op;
    Context& cx = line.cx;
    ir::Builder& b = cx.builder;
    const Operands sides = line.alike();
    const ir::Shape shape = shape_of(sides[0]);
    const auto compare = [&](const Values& indices) {
        Values x;
        for (const Operand& side : sides)
            x.push_back(b.cast(element_at(b, side, indices), storage_type(element_type(side))));
        const Value both_nan =
            b.apply(Op::And, {b.apply(Op::Ne, {x[0], x[0]}), b.apply(Op::Ne, {x[1], x[1]})});
        cx.check(b.apply(Op::Or, {b.apply(Op::Eq, x), both_nan}), KILN_ERROR_VALUE,
                 {"the assert " + quote(line.syntax.name) + " fails at element ", ""},
                 {b.position(shape, indices)});
        return Values{};
    };
    if (shape.empty())
        compare({});
    else
        b.sweep(map_over(shape, cx.origin("assert")), compare);
    return Effect{};
}

void check_form(const Line& line, const Op& op) {
    if (line.size() < op.operands || (line.size() > op.operands && !op.takes_more))
        line.cx.fail("argument-count", line.op() + " takes " + (op.takes_more ? "at least " : "") +
                                           count_of(op.operands, "operand") + ", but is given " +
                                           std::to_string(line.size()));
    for (const auto& [key, value] : line.syntax.attributes) {
        if (!std::ranges::contains(op.keys, key))
            line.fail(key, "bad-argument", line.op() + " has no " + quote(key.str() + "="),
                      op.keys.empty() ? "" : "it has `" + llvm::join(op.keys, "=` and `") + "=`");
        if (line.find(key) != &value)
            line.fail(key, "bad-argument", quote(key.str() + "=") + " is given twice");
    }
}

class Reader {
public:
    explicit Reader(ir::Diagnostics& diagnostics) : cx_(diagnostics, shapes_), ops_(value_ops()) {
        ops_["buffer"] = {
            1, false, {"dtype", "slot", "data"}, std::bind_front(&Reader::declare_buffer, this)};
        ops_["store"] = {2, false, {}, std::bind_front(&Reader::store_to_buffer, this)};
        ops_["load"] = {1, false, {}, lower_load};
        ops_["after"] = {2, true, {}, lower_after};
        ops_["assert"] = {2, false, {}, lower_assert};
    }

    Program read(const std::string& name, StringRef source) {
        const std::vector<Instruction> instructions = parse(source, cx_.diagnostics);
        if (cx_.diagnostics.failed())
            return {};
        for (const Instruction& instruction : instructions)
            for (const Term& operand : instruction.operands)
                ++uses_[operand.text];
        cx_.builder.open();
        for (const Instruction& instruction : instructions) {
            Meaning meaning;
            cx_.recovering([&] { meaning = lower({cx_, instruction, names_}); });
            names_.try_emplace(instruction.name, std::move(meaning));
        }
        return finish(name, location_of(source));
    }

private:
    Meaning lower(const Line& line) {
        const Instruction& syntax = line.syntax;
        if (names_.contains(syntax.name))
            line.fail(syntax.name, "duplicate-name", quote(syntax.name) + " is defined twice");
        cx_.at(location_of(syntax.op));
        const auto op = ops_.find(syntax.op);
        if (op == ops_.end())
            cx_.fail("unknown-op", "the op " + line.op() + " is not supported",
                     "the ops are " + llvm::join(llvm::make_first_range(ops_), ", "));
        check_form(line, op->second);
        Meaning meaning = op->second.lower(line);
        const auto* value = std::get_if<Operand>(&meaning);
        if (value == nullptr || value->as<Array>() == nullptr)
            return meaning;
        // A value that is used once becomes part of its user, as within an expression.
        line.require_fit(shape_of(*value));
        if (syntax.op == "reshape" && uses_.lookup(syntax.name) == 1)
            before_reshape_[syntax.name] = line.value(0);
        const bool is_kept =
            uses_.lookup(syntax.name) > 1 || value->as<Array>()->effort.depth > max_nesting;
        return is_kept ? reusable(cx_, *value) : *value;
    }

    Meaning declare_buffer(const Line& line) {
        const std::int64_t size = line.count(line.syntax.operands[0], max_uir_buffer);
        const ScalarType type = line.dtype();
        const Term& slot_term = line.attribute("slot");
        const std::int64_t slot = line.count(slot_term, max_uir_slot);
        const std::string name = "slot" + std::to_string(slot);
        if (buffers_.contains(slot))
            line.fail(slot_term.text, "duplicate-name", quote(name) + " already has a buffer");
        Values data;
        if (const Term* term = line.find("data")) {
            if (!term->list || std::ssize(*term->list) != size)
                line.fail(term->text, "bad-argument",
                          "`data=` takes a list of " + count_of(size, "element") + " here");
            for (const StringRef item : *term->list)
                data.push_back(line.number(item, type));
        }
        const Value parameter(ir::Type::array(type, {size}), name);
        buffers_[slot] = {parameter, data, {slot, 0, stored_array(parameter)}, cx_.here()};
        return buffers_[slot].latest;
    }

    /// Runs over the axes that the value had before it was made flat, which needs no division.
    Value flat_copy(const Array& value, const Operand& original) {
        const ir::Shape shape = shape_of(original);
        if (shape.size() < 2)
            return store(cx_, value, "store");
        ir::Builder& b = cx_.builder;
        ir::Sweep sweep = map_over(shape, cx_.origin("store"));
        sweep.fills = ir::Fills::Part;
        const Value flat = b.make(ir::Undefined{}, {}, ir::Type::array(value.type, value.shape));
        return b.replace_part(flat, sweep, [&](const Values& indices) {
            return Values{element_at(b, original, indices), b.position(shape, indices)};
        });
    }

    Meaning store_to_buffer(const Line& line) {
        const Memory memory = memory_at(line, 0);
        const Operand value = line.value(1);
        line.require_type(1, value, memory.contents.type);
        line.require_shape(1, value, memory.contents.shape);
        Buffer& buffer = buffers_.at(memory.slot);
        if (memory.version != buffer.latest.version)
            line.fail(line.syntax.operands[0].text, "stale-memory",
                      "line " + std::to_string(cx_.diagnostics.line_of(buffer.written)) +
                          " has stored to this buffer since",
                      "`after MEM EFFECT` gives the version that follows a store");
        buffer.latest = {
            memory.slot, memory.version + 1,
            stored_array(flat_copy(*value.as<Array>(),
                                   before_reshape_.lookup(line.syntax.operands[1].text)))};
        buffer.written = cx_.here();
        return Effect{buffer.latest};
    }

    Program finish(const std::string& name, ir::Location location) {
        Program program;
        ir::Function function{name, location, {}, ir::Function::Level::Array, cx_.builder.close()};
        std::vector<std::string> ports;
        for (const auto& [slot, buffer] : buffers_) {
            const Value& parameter = buffer.parameter;
            const ir::Port port{parameter.name(), parameter.element(), parameter.type().shape,
                                false, buffer.latest.version > 0};
            function.signature.parameters.push_back(port);
            function.body.parameters.push_back(parameter);
            if (port.is_mut)
                function.body.yields.push_back(buffer.latest.contents.stored);
            ports.push_back(port.name + ": " + type_text(port));
            program.data.push_back(buffer.data);
        }
        const std::string declaration = "kernel " + name + "(" + llvm::join(ports, ", ") + ")";
        program.module.interface = {name, {}, {{name, declaration, "", {function.signature}}}};
        program.module.kernels.emplace_back().push_back(std::move(function));
        return program;
    }

    ShapeCache shapes_;
    Context cx_;
    Ops ops_;
    llvm::StringMap<int> uses_;
    llvm::StringMap<Meaning> names_;
    llvm::StringMap<Operand> before_reshape_;
    std::map<std::int64_t, Buffer> buffers_;
};

} // namespace

bool is_uir_file(StringRef path) {
    return path.ends_with_insensitive(".uir");
}

Program read(const std::string& path, ir::Diagnostics& diagnostics) try {
    const std::optional<StringRef> source = read_source(path, diagnostics);
    return source ? Reader(diagnostics).read(llvm::sys::path::stem(path).str(), *source)
                  : Program();
} catch (const LimitError&) {
    return {};
}

} // namespace kiln::frontend::uir
