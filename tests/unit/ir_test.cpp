// The index algebra, the builder's folding, and the verifier.
#include "ir/builder.h"
#include "ir/function.h"
#include "ir/verifier.h"

#include <doctest/doctest.h>

#include <cstddef>

using namespace kiln::ir;
using enum ScalarType;

TEST_CASE("extents are equal when their polynomials are") {
    const Extent m(Symbol{0, "m"});
    const Extent n(Symbol{1, "n"});
    CHECK((m + 1) * (n - 1) == n * m + n - m - 1);
    CHECK((n - m + 1).str() == "-m + n + 1");
    CHECK((n - n).constant() == 0);
    CHECK_THROWS_AS(n * INT64_MAX * 2, std::overflow_error);
}

TEST_CASE("types promote as in NumPy") {
    CHECK(promote(U8, I8) == I16);
    CHECK(promote(U32, I32) == I64);
    CHECK(promote(I16, F32) == F32);
    CHECK(promote(I32, F32) == F64);
    CHECK(promote(Bool, U16) == U16);
    CHECK_FALSE(promote(U64, I8).has_value());
}

TEST_CASE("a shape is laid out as a C struct") {
    struct Inner {
        float a;
        std::int8_t b;
    };
    struct Outer {
        std::uint8_t tag;
        Inner inner[2];
        double last;
    };
    const RecordPtr inner = lay_out("Inner", {{"a", F32, {}}, {"b", I8, {}}});
    const RecordPtr outer =
        lay_out("Outer", {{"tag", U8, {}}, {"inner", inner, {2}}, {"last", F64, {}}});
    const std::vector<Field> fields = fields_of(*outer);
    CHECK(outer->size == sizeof(Outer));
    REQUIRE(fields.size() == 6);
    CHECK(fields[4].name == "inner[1].b");
    CHECK(fields[4].offset == offsetof(Outer, inner) + sizeof(Inner) + offsetof(Inner, b));
    CHECK(columns_of(*outer)[fields[4].column].path == "inner.b");
    CHECK(fields[5].offset == offsetof(Outer, last));
}

TEST_CASE("the builder folds only what keeps every bit") {
    const Value x(Type::scalar(F64));
    Builder builder;
    builder.open({x});
    CHECK(builder.apply(Op::Add, {x, Value::real(F64, -0.0)}) == x);
    CHECK(builder.apply(Op::Add, {x, Value::real(F64, 0.0)}) != x);
    CHECK(builder.apply(Op::Sub, {x, Value::real(F64, 0.0)}) == x);
    CHECK(builder.apply(Op::Mul, {x, x}) == builder.apply(Op::Mul, {x, x}));
    CHECK(builder.apply(Op::Add, {Value::integer(I8, 127), Value::integer(I8, 1)}).as_integer() ==
          -128);
    // Through f64, this would round to a tie and then down.
    CHECK_FALSE(builder.cast(Value::index((1LL << 60) + (1LL << 36) + 1), F32).is_constant());
}

TEST_CASE("the verifier names what is broken") {
    const Value x(Type::scalar(F64));
    Builder builder;
    builder.open({x});
    const Value sum = builder.make(Apply{Op::Add}, {x, Value::index(1)}, x.type());
    Function function{"f", {}, {}, Function::Level::Array, builder.close({sum})};
    CHECK(verify(function) == "add: wrong operand type");

    function.body.nodes[0].operands[1] = x.twin();
    CHECK(verify(function) == "add: an operand is not in scope");

    function.body.nodes[0].operands[1] = x;
    CHECK_FALSE(verify(function).has_value());
}
