#pragma once

// Tests of ops, written as a table with a row for each call:
//
//     Sum keep_dims=true [[1,2],[3,4]] 0 -> [[4,6]]
//     Sum [1,2] [0,0] -> !given twice
//     {Floor,Truncate}Div T=integers [7] [2] -> [3]
//     {Resource,}ScatterAdd [1,2] [0] [5] -> [6,2]
//
// A row is an op, its attrs, its inputs, an arrow and its outputs; a line that starts with more
// spaces than the row's continues it. A tensor is a number (`1.5`, `nan`, `1-2j`), nested lists, or
// `zeros(0,3)`. A variable is written as its value, and its value afterwards follows the outputs.
// After `!` come words of the error, which is kInvalidArgument unless they start with `Code: `.
//
// Each row runs with every dtype that each type attr allows, or with those that the row lists:
// names of dtypes, `floats`, `integers`, `reals` and `numbers`. As a string, a number is its digits
// and 0 is empty. Where a dtype cannot hold the row's numbers, the op only has to support it. Each
// call is made with shared inputs and with inputs that it may overwrite, and the shape rule is
// checked.

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

namespace brook {
class OpRegistry;
}

namespace brook::testing {

// Notes the table's ops for `expect_tables_cover`, and returns the table.
std::string_view register_op_table(std::string_view table);
void check_op_table(std::string_view table);

// Fails for each op of a group that has no row in this program's tables and is not listed.
void expect_tables_cover(void (*register_group)(OpRegistry&),
                         std::initializer_list<std::string_view> tested_otherwise = {});

#define BROOK_OP_TABLE(suite, name, table)                                   \
  const std::string_view k##suite##name = testing::register_op_table(table); \
  TEST(suite, name) { testing::check_op_table(k##suite##name); }

}  // namespace brook::testing
