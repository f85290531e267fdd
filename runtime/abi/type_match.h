// The rule that picks a type from a kernel's list. The guards apply it when a kernel is called, and
// the C++ wrappers when they are compiled.
#pragma once

#include "kiln/abi/dtypes.h"

namespace kiln::rt {

enum class Use : uint8_t { Read, Written, Literal };

/// Whether an argument can stand for the declared type. A literal must also be in its range.
constexpr bool accepts(kiln_dtype declared, kiln_dtype given, Use use) {
    if (given == declared || use == Use::Written)
        return given == declared;
    const char kind = dtype_info[given].kind;
    if (use == Use::Read || kind == 'b')
        return casts_safely(given, declared);
    return kind == 'f' ? dtype_info[declared].kind == 'f' : declared != KILN_BOOL;
}

/// How well one type suits the arguments of one type variable. The first cheapest type wins.
class TypeMatch {
public:
    static constexpr int impossible = 1 << 16;

    constexpr explicit TypeMatch(kiln_dtype candidate) : candidate_(candidate) {}

    constexpr void add(kiln_dtype given, Use use) {
        possible_ = possible_ && accepts(candidate_, given, use);
        int& worst = use == Use::Literal ? literal_cost_ : typed_cost_;
        const int cost = cost_of(given);
        worst = cost > worst ? cost : worst;
    }

    /// Literals have a say only where nothing else has.
    constexpr int cost() const {
        return !possible_ ? impossible : typed_cost_ >= 0 ? typed_cost_ : literal_cost_;
    }

private:
    /// An exact match, else a safe cast, else (for literals) the widest type.
    constexpr int cost_of(kiln_dtype given) const {
        if (given == candidate_)
            return 0;
        return casts_safely(given, candidate_) ? 1 : 10 - dtype_info[candidate_].size;
    }

    kiln_dtype candidate_;
    bool possible_ = true;
    int typed_cost_ = -1;
    int literal_cost_ = 0;
};

} // namespace kiln::rt
