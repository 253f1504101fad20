/* PTX's tokens. The scanner works in place, so that each token's text is a view into the module. */

%top{
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "parser.hpp"
#include "support/error.h"
}

%option reentrant noyywrap noinput nounput nodefault never-interactive 8bit
%option prefix="warpsight_ptx_"
%option extra-type="struct Scan*"

%{
using namespace warpsight::ptx;
using Is = Parser::token;

struct Scan {
  Builder& build;
  int comment_parent = 0;  ///< The start condition to go back to.
  std::uint32_t comment_line = 0;
  unsigned braces = 0, parentheses = 0;
};

namespace {

template <class Meaning>
int keyword(Token& token, int kind, Meaning meaning) {
  token.bits = static_cast<std::uint64_t>(meaning);
  return kind;
}

int nest(unsigned& depth, int token) {
  if (++depth > max_nested_scopes) throw std::domain_error("nested too deeply: the limit is 1,024 scopes");
  return token;
}

int unnest(unsigned& depth, int token) {
  if (depth > 0) --depth;
  return token;
}

int literal(Token& token, int kind, const Token& value) {
  const std::string_view text = token.name;
  token = value;
  token.name = text;
  return kind;
}

/// A directive's value is its name without the dot.
int directive(Token& token, int kind) {
  token.name.remove_prefix(1);
  return kind;
}

}  // namespace

#define YY_DECL static int scan(Token& token, void* yyscanner)
#define YY_USER_ACTION token.name = {yytext, static_cast<std::size_t>(yyleng)};
#define YY_FATAL_ERROR(message) throw std::runtime_error(message)
%}

%x COMMENT DWARF

FOLLOW  [a-zA-Z0-9_$]
NAME    [a-zA-Z_]{FOLLOW}*|[$%]{FOLLOW}+
SUFFIX  \.{FOLLOW}+(::{FOLLOW}+)*
BANK    \[[0-9]+\]
HEX     [0-9a-fA-F]
POWER   [eE][+-]?[0-9]+
QUOTED  \"([^"\\\n]|\\.)*\"

%%

<INITIAL,DWARF>{
  [ \t\r\f\v]+   {}
  \n             ++yyextra->build.line;
  "//".*         {}
  "/*"           { yyextra->comment_parent = YY_START; yyextra->comment_line = yyextra->build.line; BEGIN(COMMENT); }
}
"@@DWARF".*                      {}
#[ \t]*(line|file|[0-9]).*       {}

<COMMENT>{
  "*/"           BEGIN(yyextra->comment_parent);
  \n             ++yyextra->build.line;
  [^*\n]+|"*"    {}
  <<EOF>>        { yyextra->build.line = yyextra->comment_line; throw std::domain_error("this comment is never closed"); }
}

  /* Sections hold DWARF data. Line tables come from .loc and .file instead. */
".section"       BEGIN(DWARF);
<DWARF>{
  "}"            { BEGIN(INITIAL); return Is::SECTION; }
  {QUOTED}|[^}"/\n]+|.  {}
  <<EOF>>        throw std::domain_error("unexpected end of file in a section");
}

".version"       return Is::VERSION;
".target"        return Is::TARGET;
".address_size"  return Is::ADDRESS_SIZE;
".file"          return Is::SOURCE_FILE;
".loc"           return Is::LOC;
".entry"         return Is::ENTRY;
".func"          return Is::FUNC;
".alias"         return Is::ALIAS;
".pragma"        return Is::PRAGMA;
".align"         return Is::ALIGN;
".ptr"           return Is::PTR;
".attribute"     return Is::ATTRIBUTE;
".branchtargets" return Is::BRANCHTARGETS;
".calltargets"   return Is::CALLTARGETS;
".callprototype" return Is::CALLPROTOTYPE;

".visible"       return keyword(token, Is::LINKAGE, Linkage::Visible);
".extern"        return keyword(token, Is::LINKAGE, Linkage::Extern);
".weak"          return keyword(token, Is::LINKAGE, Linkage::Weak);
".common"        return keyword(token, Is::LINKAGE, Linkage::Common);
".reg"           return keyword(token, Is::SPACE, StateSpace::Register);
".param"         return keyword(token, Is::SPACE, StateSpace::Parameter);
".local"         return keyword(token, Is::SPACE, StateSpace::Local);
".shared"        return keyword(token, Is::SPACE, StateSpace::Shared);
".global"        return keyword(token, Is::SPACE, StateSpace::Global);
".const"{BANK}?  return keyword(token, Is::SPACE, StateSpace::Constant);
".tex"           return keyword(token, Is::SPACE, StateSpace::Texture);
".texref"        return keyword(token, Is::OPAQUE_TYPE, StateSpace::Texture);
".samplerref"    return keyword(token, Is::OPAQUE_TYPE, StateSpace::Sampler);
".surfref"       return keyword(token, Is::OPAQUE_TYPE, StateSpace::Surface);
".v"[248]        return keyword(token, Is::VECTOR, yytext[2] - '0');
\.[a-zA-Z_]{FOLLOW}*(::{FOLLOW}+)*  return directive(token, type_bits(token.name.substr(1)) != 0 ? Is::TYPE : Is::DIRECTIVE);

"call"(".uni")?  { token.kind = Term::Kind::Name; return Is::CALL; }
"WARP_SZ"        return literal(token, Is::INTEGER, integer_token(warpsight::warp_size));
"ld.const"{BANK}{SUFFIX}+  |
({NAME}){SUFFIX}*  { token.kind = Term::Kind::Name; return Is::WORD; }
{QUOTED}         { token.name = token.name.substr(1, token.name.size() - 2); return Is::STRING; }

0[fF]{HEX}{8}|0[dD]{HEX}{16}                            |
([0-9]+\.[0-9]*|\.[0-9]+){POWER}?|[0-9]+{POWER}         return literal(token, Is::REAL, float_literal(token.name));
[0-9][a-zA-Z0-9]*                                       return literal(token, Is::INTEGER, integer_literal(token.name));

"||"             return Is::OR;
"&&"             return Is::AND;
"=="             return Is::EQUAL;
"!="             return Is::NOT_EQUAL;
"<="             return Is::LESS_EQUAL;
">="             return Is::GREATER_EQUAL;
"<<"             return Is::LEFT;
">>"             return Is::RIGHT;
"{"              return nest(yyextra->braces, '{');
"}"              return unnest(yyextra->braces, '}');
"("              return nest(yyextra->parentheses, '(');
")"              return unnest(yyextra->parentheses, ')');
[-+*/%<>=!~&|^?:;,@\[\]]  return yytext[0];

\"               throw std::domain_error("this string is never closed");
[!-~]            throw std::domain_error(fmt::format("unexpected '{}'", yytext[0]));
.                throw std::domain_error(fmt::format("unexpected byte {:#04x}; is this PTX text?", yytext[0] & 0xff));

%%

namespace warpsight::ptx {

int next_token(Token* value, std::uint32_t* line, void* scanner) {
  *value = {};
  const int kind = scan(*value, scanner);
  *line = yyget_extra(scanner)->build.line;
  return kind;
}

Module parse(std::string text, std::string name) {
  if (text.size() > max_module_bytes) throw InputError({name}, "too large: the limit is 256 MiB of PTX in a module");
  while (text.ends_with('\0')) text.pop_back();  // Fat binaries pad with NULs.
  text.append(2, '\0');                          // Flex wants two at the end.
  const auto buffer = std::make_shared<std::string>(std::move(text));

  Builder build{name, buffer};
  Scan state{build};
  void* scanner = nullptr;
  if (yylex_init_extra(&state, &scanner) != 0) throw std::bad_alloc{};
  const std::unique_ptr<void, int (*)(void*)> owner{scanner, yylex_destroy};
  yy_scan_buffer(buffer->data(), buffer->size(), scanner);
  try {
    Parser{scanner, build}.parse();
  } catch (const std::domain_error& error) {
    throw InputError({name, build.line}, error.what());
  }
  return build.finish();
}

}  // namespace warpsight::ptx
