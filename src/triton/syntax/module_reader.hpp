#pragma once

#include "tilework/triton/ir/own_attributes.hpp"
#include "tilework/triton/syntax/format.hpp"
#include "tilework/triton/syntax/name_scopes.hpp"
#include "tilework/triton/syntax/term_reader.hpp"

namespace tilework::triton {

/// Reads a text's ops, in any release's syntax. It does not verify them.
class ModuleReader : TermReader {
public:
    explicit ModuleReader(const Source& source) : TermReader(source), names_(*this) {}

    std::unique_ptr<Operation> read();

private:
    struct NewName {
        std::string_view name;
        size_t offset;
        size_t count = 1;
    };
    /// How far an op's format has got.
    struct Progress {
        size_t list_start = 0;
        Type first_type{};
        bool is_done = false;
    };

    // module_reader.cpp: ops, regions, operands and the generic form
    NewName read_new_name();
    void define_all(const std::vector<NewName>& names, std::span<const std::unique_ptr<Value>> values);
    void read_operation(Block& block);
    /// Reads `%name: type`, a function's with its attributes, into a block.
    NewName read_argument(Block& block, Attributes* attributes = nullptr);
    /// If the op has already made the region's first block, `arguments` names that block's.
    void read_region(Operation& op, size_t index, const std::vector<NewName>& arguments = {});
    void read_yielding_region(Operation& op, size_t index, const std::vector<NewName>& arguments = {});
    /// Any number, between commas. A comma before anything else is left.
    void read_uses(std::vector<Value*>& uses);
    void require_types(std::span<Value* const> values, const std::vector<Type>& given, size_t offset);
    void read_types_of(std::span<Value* const> values);
    Value* operand(const Operation& op, size_t index) const;
    void read_type_of(Value* value);
    static void add_results(Operation& op, const std::vector<Type>& results);
    FunctionType read_signature(Operation& op);
    void set_attribute(Operation& op, std::string_view key, Attribute value);
    void read_generic(Operation& op);

    // table_forms.cpp
    int64_t read_choice(const OwnAttribute& own);
    void read_own_attribute(Operation& op, std::string_view key);
    void read_old_assert_position(Operation& op);
    void read_access_type(Operation& op);
    Type derived_type(const Operation& op, const Type& first) const;
    bool follow_type_word(std::string_view item, Operation& op, Progress& progress);
    bool group_is_next(Format group);
    size_t follow_groups(Format format, Operation& op, Progress& progress);
    void follow(Format format, Operation& op, Progress& progress);
    void read_successor(Operation& op);

    // custom_forms.cpp
    void read_custom(Operation& op);
    void read_attributes_clause(Operation& op);
    void read_module(Operation& op);
    void read_function(Operation& op);
    void read_assignments(Operation& op, std::vector<NewName>& arguments);
    void read_for(Operation& op);
    void read_if(Operation& op);
    void read_while(Operation& op);
    void read_select(Operation& op);
    void read_scaled_dot(Operation& op);

    NameScopes names_;
    std::vector<Operation*> implied_yields_;
    Region bodiless_;
};

}  // namespace tilework::triton
