#include "frontend/import/host_records.h"

#include "frontend/limits.h"

#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/MapVector.h>

#include <map>

// Optimising GCC sees a null `this` on a dead branch in Clang's CXXRecordDecl::bases().
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnonnull"

namespace kiln::frontend {
namespace {

using clang::RecordDecl;
using llvm::dyn_cast;

/// Each scalar of a record is a value in the IR, so a large buffer inside a struct stays opaque.
constexpr std::int64_t max_scalars = max_record_scalars;

/// A declaration that gives a struct a name: the struct itself, a typedef or a `using`.
struct Naming {
    const clang::NamedDecl* declaration;
    const RecordDecl* record;
};

/// What a struct is called in Kiln, and in C++.
struct Names {
    std::string shape;
    std::string host;
};

bool is_hidden(const clang::Decl& declaration) {
    return declaration.getAccess() == clang::AS_private ||
           declaration.getAccess() == clang::AS_protected;
}

bool is_global(const Naming& naming) {
    return naming.declaration->getDeclContext()->getRedeclContext()->isTranslationUnit();
}

std::optional<ir::ScalarType> scalar_type(clang::QualType type, const clang::ASTContext& context) {
    if (const auto* enumeration = type->getAs<clang::EnumType>())
        type = enumeration->getDecl()->getIntegerType();
    if (type.isNull() || !type->isBuiltinType())
        return std::nullopt;
    if (type->isBooleanType())
        return ir::ScalarType::Bool;
    if (type->isSpecificBuiltinType(clang::BuiltinType::Float))
        return ir::ScalarType::F32;
    if (type->isSpecificBuiltinType(clang::BuiltinType::Double))
        return ir::ScalarType::F64;
    if (!type->isIntegerType())
        return std::nullopt;
    return ir::scalar_type_named((type->isSignedIntegerType() ? "i" : "u") +
                                 std::to_string(context.getTypeSize(type)));
}

/// The element type of any nest of T[N] and std::array. An extent past max_scalars is capped.
clang::QualType strip_arrays(clang::QualType type, const clang::ASTContext& context,
                             std::vector<std::int64_t>& extents) {
    const auto inside = [&](clang::QualType element, const llvm::APInt& extent) {
        extents.push_back(static_cast<std::int64_t>(extent.getLimitedValue(max_scalars + 1)));
        return strip_arrays(element, context, extents);
    };
    if (const clang::ConstantArrayType* array = context.getAsConstantArrayType(type))
        return inside(array->getElementType(), array->getSize());
    const auto* array =
        llvm::dyn_cast_if_present<clang::ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
    if (array != nullptr && array->isInStdNamespace() && array->getName() == "array")
        return inside(array->getTemplateArgs()[0].getAsType(),
                      array->getTemplateArgs()[1].getAsIntegral());
    return type;
}

std::int64_t scalar_count(const ir::Member& member) {
    std::int64_t count = 1;
    if (const auto* nested = std::get_if<ir::RecordPtr>(&member.element)) {
        count = 0;
        for (const ir::Member& inner : (*nested)->members)
            count += scalar_count(inner);
    }
    for (const std::int64_t extent : member.extents)
        count = std::min(count * extent, max_scalars + 1);
    return count;
}

std::size_t axis_count(const ir::Member& member) {
    std::size_t deepest = 0;
    if (const auto* nested = std::get_if<ir::RecordPtr>(&member.element))
        for (const ir::Member& inner : (*nested)->members)
            deepest = std::max(deepest, axis_count(inner));
    return member.extents.size() + deepest;
}

/// Drops the members that a name alone would not reach in C++, and those that are too large.
std::vector<ir::Member> usable(std::vector<ir::Member> members) {
    std::ranges::sort(members, {}, &ir::Member::offset);
    std::vector<ir::Member> kept;
    std::int64_t scalars = 0;
    for (const ir::Member& member : members) {
        const std::int64_t count = scalar_count(member);
        const bool is_ambiguous = std::ranges::count(members, member.name, &ir::Member::name) > 1;
        const bool is_too_large = count > 1 && scalars + count > max_scalars;
        if (count == 0 || is_ambiguous || is_too_large || axis_count(member) >= KILN_MAX_RANK)
            continue;
        scalars += count;
        kept.push_back(member);
    }
    return kept;
}

/// Completes "X cannot be a shape: ", or is empty.
std::string find_obstacle(const RecordDecl& record) {
    if (record.isUnion())
        return "it is a union, whose members overlap";
    if (const auto* type = dyn_cast<clang::CXXRecordDecl>(&record)) {
        if (type->isDynamicClass())
            return "it has virtual functions or virtual base classes";
        for (const clang::CXXBaseSpecifier& base : type->bases())
            if (const RecordDecl& inherited = *base.getType()->getAsRecordDecl();
                base.getAccessSpecifier() == clang::AS_public && !find_obstacle(inherited).empty())
                return find_obstacle(inherited);
    }
    for (const clang::FieldDecl* field : record.fields())
        if (field->isBitField() && !field->getName().empty())
            return "its member '" + field->getNameAsString() +
                   "' is a bit-field, which has no address";
    return "";
}

class Collector {
public:
    Collector(clang::Sema& sema, const std::string& spelling)
        : sema_(sema), context_(sema.getASTContext()), spelling_(spelling),
          policy_(context_.getPrintingPolicy()) {
        policy_.SuppressUnwrittenScope = true;
        policy_.SuppressTagKeyword = true;
    }

    std::vector<HostStruct> collect() {
        find_namings(*context_.getTranslationUnitDecl());
        choose_names();
        std::vector<HostStruct> structs;
        for (const auto& [name, namings] : namings_) {
            HostStruct host = namings.size() == 1 ? convert(*namings.front().record,
                                                            names_.at(namings.front().record))
                                                  : HostStruct{"", nullptr, ambiguity(namings)};
            host.name = name;
            structs.push_back(std::move(host));
        }
        for (const auto& [record, host] : converted_)
            if (host.record && !namings_.contains(host.name))
                structs.push_back(host);
        return structs;
    }

private:
    void find_namings(const clang::DeclContext& scope) {
        for (const clang::Decl* declaration : scope.decls()) {
            if (declaration->isImplicit() || is_hidden(*declaration) ||
                context_.getSourceManager().isInSystemHeader(declaration->getLocation()))
                continue;
            if (const auto* record = dyn_cast<RecordDecl>(declaration)) {
                if (record->getIdentifier() != nullptr && !record->isTemplated() &&
                    !llvm::isa<clang::ClassTemplateSpecializationDecl>(record)) {
                    add_naming(*record, *record);
                    find_namings(*record);
                }
            } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
                find_namings(*llvm::cast<clang::DeclContext>(declaration));
            } else if (!scope.isRecord()) {
                add_alias(*declaration);
            }
        }
    }

    void add_alias(const clang::Decl& declaration) {
        if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(&declaration))
            add_naming(*alias, *alias);
        if (const auto* use = dyn_cast<clang::UsingDecl>(&declaration))
            for (const clang::UsingShadowDecl* shadow : use->shadows())
                if (const auto* type = dyn_cast<clang::TypeDecl>(shadow->getTargetDecl()))
                    add_naming(*use, *type);
    }

    /// As in C++, a name at global scope is never ambiguous with one in a namespace.
    void add_naming(const clang::NamedDecl& declaration, const clang::TypeDecl& named) {
        const clang::QualType type = context_.getTypeDeclType(&named);
        if (!type->isRecordType())
            return;
        std::ignore = sema_.isCompleteType(declaration.getLocation(), type); // instantiates it
        const Naming naming = {&declaration, type->getAsRecordDecl()};
        std::vector<Naming>& rivals = namings_[declaration.getNameAsString()];
        if (is_global(naming))
            rivals = {naming};
        else if (llvm::none_of(rivals, is_global) &&
                 !std::ranges::contains(rivals, naming.record, &Naming::record))
            rivals.push_back(naming);
    }

    /// A shape takes the first name that means only it.
    void choose_names() {
        for (const auto& [name, namings] : namings_) {
            taken_.insert(name);
            if (namings.size() == 1)
                names_.try_emplace(namings.front().record, name, qualified_name(namings.front()));
        }
    }

    std::string qualified_name(const Naming& naming) const {
        std::string name;
        llvm::raw_string_ostream stream(name);
        naming.declaration->printQualifiedName(stream, policy_);
        return name;
    }

    std::string ambiguity(const std::vector<Naming>& namings) const {
        const std::string first = qualified_name(namings[0]);
        return "the name could mean " + first + " or " + qualified_name(namings[1]) +
               "; add a typedef to the header, such as `using Mine = " + first + ";`";
    }

    HostStruct convert(const RecordDecl& record, const Names& names) {
        if (const auto found = converted_.find(&record); found != converted_.end())
            return found->second;
        HostStruct host = {names.shape, nullptr, ""};
        std::vector<ir::Member> members;
        if (!record.isCompleteDefinition() || record.isInvalidDecl())
            host.obstacle = "the header declares it but does not define it";
        else if (host.obstacle = find_obstacle(record); host.obstacle.empty())
            members = usable(members_of(record, 0, names));

        if (!members.empty()) {
            const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
            host.record = std::make_shared<const ir::Record>(
                ir::Record{names.shape, std::move(members), layout.getSize().getQuantity(),
                           layout.getAlignment().getQuantity(), names.host, spelling_});
        } else if (host.obstacle.empty()) {
            host.obstacle =
                "it has no public member that is a number, or an array or struct of them";
        }
        return converted_[&record] = host;
    }

    /// With those of its public bases and anonymous structs; `start` is its offset in `outer`.
    std::vector<ir::Member> members_of(const RecordDecl& record, std::int64_t start,
                                       const Names& outer) {
        std::vector<ir::Member> members;
        if (const auto* type = dyn_cast<clang::CXXRecordDecl>(&record))
            members = inherited_members(*type, start, outer);
        for (const clang::FieldDecl* field : record.fields()) {
            if (is_hidden(*field) || field->isBitField())
                continue;
            const auto bits = static_cast<std::int64_t>(context_.getFieldOffset(field));
            const std::int64_t offset = start + bits / 8;
            if (!field->isAnonymousStructOrUnion()) {
                if (std::optional<ir::Member> member = convert_field(*field, offset, outer))
                    members.push_back(std::move(*member));
            } else if (const RecordDecl& inner = *field->getType()->getAsRecordDecl();
                       !inner.isUnion()) {
                llvm::append_range(members, members_of(inner, offset, outer));
            }
        }
        return members;
    }

    std::vector<ir::Member> inherited_members(const clang::CXXRecordDecl& record,
                                              std::int64_t start, const Names& outer) {
        std::vector<ir::Member> members;
        for (const clang::CXXBaseSpecifier& specifier : record.bases()) {
            const clang::CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
            const auto offset = context_.getASTRecordLayout(&record).getBaseClassOffset(base);
            if (specifier.getAccessSpecifier() == clang::AS_public)
                llvm::append_range(members, members_of(*base, start + offset.getQuantity(), outer));
        }
        std::erase_if(members, [&](const ir::Member& member) {
            return !record.lookup(&context_.Idents.get(member.name)).empty();
        });
        return members;
    }

    /// Nothing if the field is opaque.
    std::optional<ir::Member> convert_field(const clang::FieldDecl& field, std::int64_t offset,
                                            const Names& outer) {
        ir::Member member = {field.getNameAsString(), {}, {}, offset};
        const clang::QualType type = strip_arrays(field.getType(), context_, member.extents);
        if (type.isVolatileQualified())
            return std::nullopt;
        if (const auto scalar = scalar_type(type, context_)) {
            member.element = *scalar;
            return member;
        }
        const RecordDecl* record = type->getAsRecordDecl();
        if (record == nullptr || field.isZeroSize(context_))
            return std::nullopt;
        if (!names_.contains(record))
            names_[record] = name_nested(*record, member, outer);
        const ir::RecordPtr nested = convert(*record, names_.at(record)).record;
        member.element = nested;
        return nested ? std::optional(member) : std::nullopt;
    }

    /// For a struct that the header gives no name of its own.
    Names name_nested(const RecordDecl& record, const ir::Member& member, const Names& outer) {
        const clang::NamedDecl* declaration = record.getTypedefNameForAnonDecl();
        if (declaration == nullptr)
            declaration = &record;
        const bool is_nameable = declaration->getIdentifier() != nullptr &&
                                 !is_hidden(*declaration) &&
                                 !llvm::isa<clang::ClassTemplateSpecializationDecl>(record) &&
                                 !record.getDeclContext()->isRecord();
        Names names;
        names.shape =
            is_nameable ? declaration->getNameAsString() : outer.shape + "_" + member.name;
        while (!taken_.insert(names.shape).second)
            names.shape += '_';
        if (is_nameable) {
            names.host = qualified_name({declaration, &record});
            return names;
        }
        names.host =
            "std::remove_cvref_t<decltype(std::declval<::" + outer.host + "&>()." + member.name;
        for (std::size_t axis = 0; axis < member.extents.size(); ++axis)
            names.host += "[0]";
        names.host += ")>";
        return names;
    }

    clang::Sema& sema_;
    clang::ASTContext& context_;
    const std::string& spelling_;
    clang::PrintingPolicy policy_;
    llvm::MapVector<std::string, std::vector<Naming>, std::map<std::string, unsigned>> namings_;
    std::map<const RecordDecl*, Names> names_;
    llvm::StringSet<> taken_;
    llvm::MapVector<const RecordDecl*, HostStruct> converted_;
};

} // namespace

std::vector<HostStruct> collect_host_structs(clang::Sema& sema, const std::string& spelling) {
    return Collector(sema, spelling).collect();
}

} // namespace kiln::frontend

#pragma GCC diagnostic pop
