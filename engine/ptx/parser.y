/* PTX's grammar. An instruction is any word with operands: lowering knows which ones exist. */

%require "3.8"
%skeleton "lalr1.cc"
%expect 0
%locations
%define api.namespace {warpsight::ptx}
%define api.parser.class {Parser}
%define api.value.type {Token}
%define api.location.type {std::uint32_t}
%define parse.error custom
%param {void* scanner}
%parse-param {Builder& build}

%code requires {
#include "engine/ptx/builder.h"
}

%code provides {
namespace warpsight::ptx {
int next_token(Token* value, std::uint32_t* line, void* scanner);
}
}

%code {
#include <stdexcept>

#define yylex next_token
// A location is the line on which a rule begins.
#define YYLLOC_DEFAULT(current, rule, length) ((current) = YYRHSLOC(rule, (length) != 0 ? 1 : 0))

namespace warpsight::ptx {
namespace {

using Form = Operand::Form;
using Kind = Statement::Kind;
using Role = Builder::Role;

SourcePosition place(const Token& file, const Token& line, const Token& column) {
  return {static_cast<std::uint32_t>(file.bits), static_cast<std::uint32_t>(line.bits),
          static_cast<std::uint32_t>(column.bits)};
}

Token negated(Token name) {
  name.negated = true;
  return name;
}

Token displaced(Token name, std::uint64_t bytes) {
  name.bits += bytes;
  return name;
}

}  // namespace
}  // namespace warpsight::ptx
}

%token END 0 "the end of the file"
%token WORD "a name" INTEGER "an integer" REAL "a floating-point number" STRING "a string"
%token DIRECTIVE "a directive" TYPE "a type" OPAQUE_TYPE "a texture type" VECTOR "a vector length"
%token SPACE "a state space" LINKAGE "a linkage" CALL "call" SECTION "a section"
%token VERSION ".version" TARGET ".target" ADDRESS_SIZE ".address_size" SOURCE_FILE ".file" LOC ".loc"
%token ENTRY ".entry" FUNC ".func" ALIAS ".alias" PRAGMA ".pragma" ALIGN ".align" PTR ".ptr" ATTRIBUTE ".attribute"
%token BRANCHTARGETS ".branchtargets" CALLTARGETS ".calltargets" CALLPROTOTYPE ".callprototype"
%token OR "||" AND "&&" EQUAL "==" NOT_EQUAL "!=" LESS_EQUAL "<=" GREATER_EQUAL ">=" LEFT "<<" RIGHT ">>"

%precedence PROTOTYPE
%precedence ".pragma"
%right '?' ':'
%left "||"
%left "&&"
%left '|'
%left '^'
%left '&'
%left "==" "!="
%left '<' '>' "<=" ">="
%left "<<" ">>"
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY

%%

module: version | module module_item;

version: ".version" REAL { build.version($2.name); };

module_item:
  ".target" targets
| ".address_size" INTEGER { build.address_size($2.bits); }
| ".alias" identifier ',' identifier ';' { build.alias($2.name, $4.name); }
| source_file
| SECTION
| ".pragma" strings ';'
| linkage declaration ';'
| linkage function
;

/* Of all instructions only `call` has a token, and it is a name like any other. */
identifier: WORD | CALL;

targets: target | targets ',' target;
target: WORD { build.target($1.name); };
strings: STRING | strings ',' STRING;

source_file: ".file" INTEGER STRING file_stamps { build.source_file($2.bits, $3.name); };
file_stamps: %empty | file_stamps ',' INTEGER;

linkage:
  %empty { build.linkage(Linkage::Internal); }
| linkage LINKAGE { build.linkage(static_cast<Linkage>($2.bits)); }
;

/* Variables and parameters */

declaration: storage declarator | declaration ',' declarator;

storage:
  SPACE { build.begin_declaration(static_cast<StateSpace>($1.bits)); }
| storage ".align" INTEGER { build.align($3.bits); }
| storage VECTOR { build.vector($2.bits); }
| storage TYPE { build.type($2.name); }
| storage OPAQUE_TYPE { build.opaque_type(static_cast<StateSpace>($2.bits)); }
| storage ".ptr" { build.pointer(); }
| storage ".ptr" SPACE { build.pointer(); }
| storage attributes
;

attributes: ".attribute" '(' attribute_list ')';
attribute_list: attribute | attribute_list ',' attribute;
attribute:
  DIRECTIVE { build.attribute($1.name); }
| DIRECTIVE '(' INTEGER ',' INTEGER ')' { build.attribute($1.name); }
;

declarator:
  shaped_name { build.end_name(); }
| shaped_name '=' { build.begin_initializer(); } initializer { build.end_name(); }
;

shaped_name:
  identifier { build.begin_name($1.name, 0); }
| identifier '<' INTEGER '>' { build.begin_name($1.name, $3.bits); }
| shaped_name '[' ']' { build.dimension(0); }
| shaped_name '[' constant ']' { build.dimension(whole_number($3)); }
;

initializer:
  datum { build.initializer().add($1); }
| INTEGER '(' datum ')' { build.initializer().add_masked($1.bits, $3); }
| open_list '}' { build.initializer().close(); }
| open_list initializers '}' { build.initializer().close(); }
| WORD '=' datum { /* A texture's field. The host says how it is sampled when it binds it. */ }
;
open_list: '{' { build.initializer().open(); };
initializers: initializer | initializers ',' initializer;

datum: constant | datum_address;
datum_address:
  identifier
| WORD '(' identifier ')' {
    if ($1.name != "generic") throw std::domain_error("expected generic(NAME)");
    $$ = $3;
    $$.generic = true;
  }
| datum_address '+' constant { $$ = displaced($1, whole_number($3)); }
| datum_address '-' constant { $$ = displaced($1, -whole_number($3)); }
;

/* Functions */

function:
  heading ';' { build.end_function(false); }
| heading %prec PROTOTYPE { build.end_bare_prototype(); }
| heading scope { build.end_function(true); }
;

heading:
  ".entry" { build.begin_function(true); } function_name parameters
| ".func" { build.begin_function(false); } function_attributes parameters function_name parameters
| heading tuning
| heading ".pragma" strings ';'
;

function_name: identifier { build.function_name($1.name); };
function_attributes: %empty | attributes;
parameters: %empty | '(' ')' | '(' parameter_list ')';
parameter_list: parameter | parameter_list ',' parameter;
parameter: storage shaped_name { build.end_name(); };

tuning:
  DIRECTIVE { build.tuning($1.name); }
| DIRECTIVE numbers { build.tuning($1.name); }
;
tunings: %empty | tunings tuning;
numbers: number | numbers ',' number;
number: INTEGER { build.number($1.bits); };

scope: '{' { build.open_scope(); } statements '}' { build.close_scope(); };
statements: %empty | statements statement;

statement:
  scope
| ';'
| declaration ';'
| LINKAGE declaration ';'
| instruction ';' { build.statement(Kind::Instruction, $1.name, @1); }
| guard instruction ';' { build.statement(Kind::Instruction, $2.name, @1); }
| identifier ':' { build.statement(Kind::Label, $1.name, @1); }
| identifier ':' ".branchtargets" operands ';' { build.statement(Kind::BranchTargets, $1.name, @1); }
| identifier ':' ".calltargets" operands ';' { build.statement(Kind::CallTargets, $1.name, @1); }
| identifier ':' ".callprototype" { build.role(Role::Prototype); } parameters WORD parameters tunings ';' {
    build.role(Role::Variable);
    build.statement(Kind::CallPrototype, $1.name, @1);
  }
| ".pragma" pragmas ';'
| source_file
| ".loc" INTEGER INTEGER INTEGER { build.position(place($2, $3, $4), std::nullopt); }
| ".loc" INTEGER INTEGER INTEGER ',' WORD function_label ',' WORD INTEGER INTEGER INTEGER {
    build.position(place($2, $3, $4), place($10, $11, $12));
  }
;

pragmas: pragma | pragmas ',' pragma;
pragma: STRING { build.statement(Kind::Pragma, $1.name, @1); };
function_label: WORD | DIRECTIVE | function_label '+' INTEGER;

/* Instructions */

guard:
  '@' identifier { build.guard($2); }
| '@' '!' identifier { build.guard(negated($3)); }
;

instruction: opcode | opcode operands | CALL call_operands | CALL DIRECTIVE call_operands;

opcode:
  WORD
| opcode modifier { $$.name = {$1.name.data(), $2.name.data() + $2.name.size()}; }
;
modifier: DIRECTIVE | TYPE | SPACE | VECTOR;

call_operands: call_operand | call_operands ',' call_operand;
call_operand:
  name { build.operand(Form::Scalar); }
| '(' ')' { build.operand(Form::List); }
| '(' terms ')' { build.operand(Form::List); }
;

operands: operand | operands ',' operand;
operand:
  term { build.operand(Form::Scalar); }
| name '|' name { build.operand(Form::Pair); }
| name '[' term ']' { build.operand(Form::Element); }
| vector { build.operand(Form::Vector); }
| vector '|' name { build.operand(Form::Pair); }
| '[' address ']' { build.operand(Form::Address); }
| '[' address ']' DIRECTIVE { build.unified_address($4.name); }
;

vector: '{' terms '}';
address: term | address ',' term | address ',' vector;
terms: term | terms ',' term;
name: identifier { build.term($1); };

term:
  displaced_name { build.term($1); }
| constant { build.term($1); }
| '!' identifier { build.term(negated($2)); }
| '-' identifier { build.term(negated($2)); }
;

displaced_name:
  identifier
| displaced_name '+' constant { $$ = displaced($1, whole_number($3)); }
| displaced_name '-' constant { $$ = displaced($1, -whole_number($3)); }
;

constant:
  INTEGER
| REAL
| '(' constant ')' { $$ = $2; }
| '(' TYPE ')' constant %prec UNARY { $$ = cast($2.name, $4); }
| '+' constant %prec UNARY { $$ = $2; }
| '-' constant %prec UNARY { $$ = apply(Operator::Negate, $2); }
| '!' constant %prec UNARY { $$ = apply(Operator::Not, $2); }
| '~' constant %prec UNARY { $$ = apply(Operator::Complement, $2); }
| constant '*' constant { $$ = apply(Operator::Multiply, $1, $3); }
| constant '/' constant { $$ = apply(Operator::Divide, $1, $3); }
| constant '%' constant { $$ = apply(Operator::Remainder, $1, $3); }
| constant '+' constant { $$ = apply(Operator::Add, $1, $3); }
| constant '-' constant { $$ = apply(Operator::Subtract, $1, $3); }
| constant "<<" constant { $$ = apply(Operator::ShiftLeft, $1, $3); }
| constant ">>" constant { $$ = apply(Operator::ShiftRight, $1, $3); }
| constant '<' constant { $$ = apply(Operator::Less, $1, $3); }
| constant '>' constant { $$ = apply(Operator::Greater, $1, $3); }
| constant "<=" constant { $$ = apply(Operator::LessEqual, $1, $3); }
| constant ">=" constant { $$ = apply(Operator::GreaterEqual, $1, $3); }
| constant "==" constant { $$ = apply(Operator::Equal, $1, $3); }
| constant "!=" constant { $$ = apply(Operator::NotEqual, $1, $3); }
| constant '&' constant { $$ = apply(Operator::BitAnd, $1, $3); }
| constant '^' constant { $$ = apply(Operator::BitXor, $1, $3); }
| constant '|' constant { $$ = apply(Operator::BitOr, $1, $3); }
| constant "&&" constant { $$ = apply(Operator::And, $1, $3); }
| constant "||" constant { $$ = apply(Operator::Or, $1, $3); }
| constant '?' constant ':' constant { $$ = whole_number($1) != 0 ? $3 : $5; }
;

%%

namespace warpsight::ptx {

void Parser::error(const std::uint32_t&, const std::string& message) { throw std::domain_error(message); }

void Parser::report_syntax_error(const context& at) const {
  const auto quoted = [](symbol_kind_type kind) {
    const std::string name = symbol_name(kind);
    return name.find(' ') == std::string::npos && name[0] != '\'' ? '\'' + name + '\'' : name;
  };
  const std::string_view text = at.lookahead().value.name.substr(0, 80);
  std::string message = "unexpected " + (at.token() == symbol_kind::S_YYEOF ? std::string{"end of file"}
                                         : at.token() == symbol_kind::S_SECTION ? std::string{"'.section'"}
                                         : '\'' + std::string{text} + '\'');
  constexpr int most_listed = 4;
  symbol_kind_type expected[most_listed];
  const int count = at.expected_tokens(expected, most_listed);
  for (int index = 0; index < count; ++index) {
    message += (index == 0 ? "; expected " : index + 1 == count ? " or " : ", ") + quoted(expected[index]);
  }
  throw std::domain_error(message);
}

}  // namespace warpsight::ptx
