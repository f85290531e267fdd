#include "frontend/vocabulary.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace kiln::frontend {
namespace {

constexpr BuiltinHelp all_builtin_help[] = {
    {"abs(x)", "The magnitude of each element."},
    {"sign(x)", "-1, 0 or 1 for each element. A NaN stays."},
    {"sqrt(x)", "The square root of each element."},
    {"cbrt(x)", "The cube root of each element."},
    {"exp(x)", "e to the power of each element."},
    {"exp2(x)", "2 to the power of each element."},
    {"expm1(x)", "`exp(x) - 1`, accurate near 0."},
    {"log(x)", "The natural logarithm of each element."},
    {"log2(x)", "The logarithm to base 2 of each element."},
    {"log10(x)", "The logarithm to base 10 of each element."},
    {"log1p(x)", "`log(1 + x)`, accurate near 0."},
    {"pow(x, y)", "The same as `x ** y`."},
    {"sin(x)", "The sine of each element, taken as radians."},
    {"cos(x)", "The cosine of each element, taken as radians."},
    {"tan(x)", "The tangent of each element, taken as radians."},
    {"asin(x)", "The inverse sine of each element, in radians."},
    {"acos(x)", "The inverse cosine of each element, in radians."},
    {"atan(x)", "The inverse tangent of each element, in radians."},
    {"atan2(y, x)", "The angle of the point (x, y), in radians."},
    {"sinh(x)", "The hyperbolic sine of each element."},
    {"cosh(x)", "The hyperbolic cosine of each element."},
    {"tanh(x)", "The hyperbolic tangent of each element."},
    {"erf(x)", "The error function of each element."},
    {"erfc(x)", "`1 - erf(x)`, accurate for a large `x`."},
    {"hypot(x, y)", "`sqrt(x * x + y * y)`, with no overflow on the way."},
    {"floor(x)", "Each element rounded down."},
    {"ceil(x)", "Each element rounded up."},
    {"round(x)", "Each element rounded to the nearest integer, with ties to even."},
    {"trunc(x)", "Each element rounded towards 0."},
    {"fma(a, b, c)", "`a * b + c`, rounded once."},
    {"div(a, b)", "The quotient, rounded down."},
    {"isnan(x)", "Whether each element is a NaN."},
    {"isinf(x)", "Whether each element is infinite."},
    {"isfinite(x)", "Whether each element is neither infinite nor a NaN."},
    {"where(c, a, b)", "`a` where `c` holds, and `b` elsewhere."},
    {"clip(x, low, high)", "Each element, kept between two limits."},

    {"sum(x, axis=0, keepdims=false)", "The total of all elements, or along `axis`."},
    {"prod(x, axis=0, keepdims=false)", "The product of all elements, or along `axis`."},
    {"mean(x, axis=0, keepdims=false)", "The mean of all elements, or along `axis`."},
    {"min(x, axis=0, keepdims=false)", "The least element. `min(a, b)` is elementwise."},
    {"max(x, axis=0, keepdims=false)", "The greatest element. `max(a, b)` is elementwise."},
    {"argmin(x, axis=0, keepdims=false)", "The position of the least element."},
    {"argmax(x, axis=0, keepdims=false)", "The position of the greatest element."},
    {"any(x, axis=0, keepdims=false)", "Whether some element is true."},
    {"all(x, axis=0, keepdims=false)", "Whether every element is true."},
    {"cumsum(x, axis=0)", "Running sums; of the flattened array without `axis`."},

    {"reshape(x, [m, n])", "The elements in C order under a new shape. One -1 is worked out."},
    {"permute(x, [1, 0])", "The axes in that order."},
    {"expand(x, [m, n])", "`x` broadcast to that shape."},
    {"pad(x, [before, after])", "Each axis extended by zeros, by `value=v` or by `mode=edge`."},
    {"shrink(x, [offset], [size])", "A block, which must lie inside `x`."},
    {"stack(a, b, axis=0)", "Arrays of one shape along a new axis."},
    {"concat(a, b, axis=0)", "Arrays end to end."},
    {"flip(x, axis=0)", "That axis reversed; all of them without `axis`."},
    {"roll(x, shift, axis=0)", "A cyclic shift; of the flattened array without `axis`."},
    {"windows(x, [size])", "Every window of that size on the trailing axes."},
    {"scatter_add(base, indices, values)", "`base`, with each value added at its index."},
    {"zeros(f64, [n])", "An array of zeros of that type and shape."},
    {"full(value, [n])", "An array of that shape, filled with one value."},
    {"arange(n)", "The integers from 0 to `n - 1`."},
    {"index(k)", "The position of a flow's element."},
    {"require(condition, \"message\")", "Fails the call unless the condition holds."},

    {"cholesky(a)", "A factor with `.l`, of a positive definite matrix."},
    {"ldlt(a, u=0.01)", "A factor with `.l`, `.d` and `.perm`, of any symmetric matrix."},
    {"solve(factor, b)", "The `x` with `a @ x = b`, from a factor of `a`."},
    {"inertia(factor)", "How many eigenvalues are positive, negative and zero."},

    {"dense(matrix)", "A matrix as a lazy operator."},
    {"diag(vector)", "The diagonal operator of those entries."},
    {"identity(n)", "The operator that changes nothing."},
    {"zero(m, n)", "The operator that gives zeros."},
    {"matfree(m, n, apply, transpose)", "An operator that two fns define."},
    {"compose(A, B)", "The product of operators, or of a stack of matrices."},
    {"blockdiag(A, B)", "Operators along a diagonal."},
    {"vstack(A, B)", "Operators, one above the other."},
    {"hstack(A, B)", "Operators side by side."},
    {"weighted(A, domain=v, range=w)", "An operator between weighted spaces, which `A.H` heeds."},
    {"fuse(A)", "The same operator, with its stored parts multiplied out."},
};

struct ForeignFunction {
    std::string_view names; // with spaces between them
    std::string_view instead;
};

// Some are builtins too, whose arguments differ from NumPy's.
constexpr ForeignFunction foreign_functions[] = {
    {"array asarray tensor", "a list, as in `[1.0, 2.0]`"},
    {"zeros empty zeros_like empty_like", "`zeros(f64, [n])`"},
    {"full ones ones_like full_like", "`full(1.0, [n])`"},
    {"range", "`arange(n)`, or loop with `for i in 0..n { }`"},
    {"linspace", "`a + (b - a) * arange(n) / (n - 1)`"},
    {"eye", "`f64(arange(n)[:, None] == arange(n))`"},
    {"len size length", "`x.len`, or the name that the signature gives the extent"},
    {"astype", "a cast, as in `f32(x)`"},
    {"float double float64", "the cast `f64(x)`"},
    {"float32", "the cast `f32(x)`"},
    {"int int64", "the cast `i64(x)`"},
    {"int32", "the cast `i32(x)`"},
    {"copy clone", "`var y = x`, since arrays are values"},
    {"dot matmul vdot inner", "`a @ b`"},
    {"outer", "`a[:, None] * b`"},
    {"einsum tensordot", "`a @ b`, or a sum of products, as in `sum(a[:, :, None] * b, axis=1)`"},
    {"norm", "`sqrt(sum(x * x))`"},
    {"std", "`sqrt(mean((x - mean(x)) ** 2))`"},
    {"average", "`mean(x)`"},
    {"diff", "`x[1:] - x[:-1]`"},
    {"convolve correlate", "`windows(x, [t]) @ w`, with `flip(w)` for a convolution"},
    {"solve inv", "`solve(cholesky(a), b)`, or `solve(ldlt(a), b)`, for a symmetric `a`"},
    {"reshape view", "`reshape(x, [m, n])`"},
    {"flatten ravel", "`reshape(x, [-1])`"},
    {"expand_dims unsqueeze", "`x[:, None]`"},
    {"transpose swapaxes moveaxis", "`x.T`, or `permute(x, [1, 0])`"},
    {"concatenate append cat", "`concat(a, b)`"},
    {"broadcast_to", "`expand(x, [m, n])`"},
    {"maximum fmax", "`max(a, b)`"},
    {"minimum fmin", "`min(a, b)`"},
    {"amax", "`max(x)`"},
    {"amin", "`min(x)`"},
    {"clamp", "`clip(x, low, high)`"},
    {"absolute fabs", "`abs(x)`"},
    {"sort argsort sorted median unique", "that step in the caller, since Kiln does not sort"},
    {"sigmoid expit", "`1 / (1 + exp(-x))`"},
    {"relu", "`max(x, 0)`"},
    {"square", "`x * x`"},
    {"power", "`x ** y`"},
    {"floor_divide", "`div(a, b)`"},
    {"mod remainder", "`a % b`"},
    {"ln", "`log(x)`"},
    {"arcsin", "`asin(x)`"},
    {"arccos", "`acos(x)`"},
    {"arctan", "`atan(x)`"},
    {"arctan2", "`atan2(y, x)`"},
    {"not logical_not", "`!c`"},
    {"logical_and", "`a and b`"},
    {"logical_or", "`a or b`"},
    {"assert", "`require(condition, \"message\")`"},
    {"println printf", "`print.ln(\"x = {{ x }}\")`"},
    {"uniform rand random", "`import std/random`, and then `uniform(seed, arange(n))`"},
    {"normal randn", "`import std/random`, and then `normal(seed, arange(n))`"},
};

// For calls with more arguments than these builtins take.
constexpr ForeignFunction foreign_arguments[] = {
    {"min", "`min(a, min(b, c))`, or `min(x, axis=0)`"},
    {"max", "`max(a, max(b, c))`, or `max(x, axis=0)`"},
    {"arange", "`start + step * arange(count)`"},
    {"round", "`round(x)`, or `round(x * 100) / 100` for two decimals"},
    {"log", "`log2(x)`, `log10(x)` or `log(x) / log(base)`"},
    {"clip", "`clip(x, low, high)`, or `max(x, low)` or `min(x, high)` for one side"},
};

std::string hint_among(std::span<const ForeignFunction> table, std::string_view name) {
    for (const auto& [names, instead] : table)
        if (llvm::is_contained(llvm::split(names, ' '), llvm::StringRef(name)))
            return "write " + std::string(instead);
    return "";
}

} // namespace

std::span<const BuiltinHelp> builtin_help() {
    return all_builtin_help;
}

const BuiltinHelp* help_for(std::string_view name) {
    const auto* found = std::ranges::find(all_builtin_help, name, &BuiltinHelp::name);
    return found != std::end(all_builtin_help) ? found : nullptr;
}

std::string usage_hint(std::string_view builtin) {
    const BuiltinHelp* help = help_for(builtin);
    return help != nullptr ? "write `" + std::string(help->form) + "`" : "";
}

std::string foreign_function_hint(std::string_view name) {
    return hint_among(foreign_functions, name);
}

std::string foreign_argument_hint(std::string_view builtin) {
    return hint_among(foreign_arguments, builtin);
}

bool is_foreign_module(std::string_view name) {
    constexpr std::string_view modules[] = {"np", "numpy", "math", "scipy", "jnp", "torch"};
    return std::ranges::contains(modules, name);
}

} // namespace kiln::frontend
