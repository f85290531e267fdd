#include "codegen/names.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::codegen {
namespace {

/// What function bodies are spelled with, besides the operations.
constexpr std::string_view vocabulary =
    "frame at slot pitch_of field_stride loose Frame Argument Temporary Spaced Padded Interleaved "
    "load store overwrite gather scatter load_strided load_every load_repeated load_cyclic "
    "store_strided store_column prefetch prefetch_result "
    "Vec Bools Span Overlap splat positions live_lanes any_lane to_mask elements_of "
    "walk walk_scalars walk_once walk_across walk_row walk_rows Order "
    "Sum Product Min Max ArgMin ArgMax Bins binned "
    "walk_pairs lane_pairs reads adds self_positions other_positions hand_over "
    "fail print_text print_scalar print_array Format infinity not_a_number lowest Accuracy "
    "most_threads thread_part thread_part_size Path intrinsics tile_in_time "
    "multiply_matrices factor_at factor_from result_at result_through "
    "device grid team reserve status status_of Reserve Thread BlockTeam Along walk_teams "
    "launch_map launch_fold launch_teams launch_pairs launch_product launch_in_order "
    "walk_shared walk_shared_pairs multiply_shared_rows share_of start_of_all "
    "i8 i16 i32 i64 u8 u16 u32 u64 f32 f64";

} // namespace

NameScope scope_beside_primitives() {
    NameScope scope;
    for (const llvm::StringRef word : llvm::split(vocabulary, ' '))
        scope.reserve(word);
    for (const ir::OpInfo& op : ir::operations)
        scope.reserve(op.name);
    return scope;
}

Names::Names(const ir::Region& body) : scope_(scope_beside_primitives()) {
    count_uses(body, false);
}

// A loop assigns its variables in turn, so no yield may still have to read them.
void Names::count_uses(const ir::Region& region, bool yields_in_turn) {
    ir::ValueSet local;
    const auto use = [&](const ir::Values& values, bool twice) {
        for (const ir::Value& value : values)
            if (!value.is_constant())
                uses_[value] += twice || !local.contains(value) ? 2 : 1;
    };
    for (const ir::Node& node : region.nodes) {
        use(node.operands, false);
        for (const ir::Region& inner : node.regions)
            count_uses(inner, node.is<ir::Loop>() && inner.yields.size() > 1);
        local.insert(node.results.begin(), node.results.end());
    }
    use(region.yields, yields_in_turn);
}

std::string Names::fresh(std::string_view wanted) {
    return locals_.emplace_back(scope_.fresh(llvm::StringRef(wanted).rtrim(']')));
}

void Names::close_block() {
    for (; locals_.size() > block_starts_.back(); locals_.pop_back())
        scope_.release(locals_.back());
    block_starts_.pop_back();
}

bool Names::can_inline(const ir::Value& value) const {
    return value.name().empty() && is_used(value) && uses_.at(value) == 1;
}

std::string Names::declare(const ir::Value& value, std::string_view fallback) {
    std::string name = fresh(value.name().empty() ? fallback : value.name());
    define(value, Expression::atom(name));
    return name;
}

void Names::define(const ir::Value& value, Expression expression) {
    expressions_[value] = std::move(expression);
}

Expression Names::of(const ir::Value& value) const {
    return value.is_constant() ? constant_expression(value) : expressions_.at(value);
}

std::string Names::declare(const ir::Symbol& symbol) {
    is_free_.emplace(symbol.id, false);
    return symbols_[symbol.id] = fresh(symbol.name);
}

std::vector<std::string> Names::free_symbols(llvm::function_ref<void()> print) {
    is_free_.clear();
    print();
    std::vector<std::string> names;
    for (const auto& [id, is_free] : is_free_)
        if (is_free)
            names.push_back(symbols_[id]);
    return names;
}

std::string Names::of(const ir::Symbol& symbol) {
    is_free_.emplace(symbol.id, true);
    if (!is_named(symbol))
        symbols_[symbol.id] = scope_.fresh(symbol.name == "..." ? "size" : symbol.name);
    return symbols_[symbol.id];
}

Expression Names::of(const ir::Extent& extent) {
    if (const auto constant = extent.constant())
        return constant_expression(ir::Value::index(*constant));
    return {extent.str([&](const ir::Symbol& symbol) { return of(symbol); }),
            extent.symbol() ? Precedence::Atom : Precedence::Sum,
            "",
            {}};
}

} // namespace kiln::codegen
