//! Cuts text into tokens. Keywords are contextual, so to the lexer they are words like any other.

use hassedb_graph::Span;
use logos::Logos;

/// Every word that has a meaning somewhere in the grammar.
pub const KEYWORDS: &[&str] = &[
    "ALL",
    "AND",
    "AS",
    "ASC",
    "BACKUP",
    "BEGIN",
    "BETWEEN",
    "BY",
    "CALL",
    "CASE",
    "CHECK",
    "COLLECTION",
    "COLLECTIONS",
    "COMMIT",
    "COMPACT",
    "CONTAINS",
    "CREATE",
    "DELETE",
    "DESC",
    "DESCRIBE",
    "DIRECTED",
    "DISTINCT",
    "DROP",
    "ELSE",
    "END",
    "ENDS",
    "EXISTS",
    "EXPLAIN",
    "EXPORT",
    "FALSE",
    "FEATURE",
    "FEATURES",
    "FROM",
    "FUNCTIONS",
    "GRAPHS",
    "GROUP",
    "HAVING",
    "IF",
    "IMPORT",
    "IN",
    "INDEX",
    "INDEXES",
    "INDUCED",
    "INSERT",
    "INTO",
    "IS",
    "LIKE",
    "LIMIT",
    "MATCH",
    "MODEL",
    "MODELS",
    "NODES",
    "NOT",
    "NULL",
    "ON",
    "OPTIONAL",
    "OR",
    "ORDER",
    "PROCEDURE",
    "PROCEDURES",
    "PROFILE",
    "REJECTS",
    "REPAIR",
    "RETURN",
    "ROLLBACK",
    "SET",
    "SHOW",
    "SKIP",
    "STARTS",
    "THEN",
    "TO",
    "TRUE",
    "UNION",
    "UNIQUE",
    "UNWIND",
    "USING",
    "WHEN",
    "WHERE",
    "WITH",
    "YIELD",
];

/// The kinds of token.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\u{a0}\u{feff}]+")]
pub enum Token {
    /// A keyword or a name.
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    /// A name in backticks.
    #[regex(r"`([^`]|``)*`")]
    Quoted,
    /// Text in single or double quotes.
    #[regex(r"'([^']|'')*'")]
    #[regex(r#""([^"]|"")*""#)]
    Text,
    /// An opening quote with no closing one, and all that follows it.
    #[regex(r"'([^']|'')*")]
    #[regex(r#""([^"]|"")*"#)]
    #[regex(r"`([^`]|``)*")]
    Unclosed,
    /// A whole number.
    #[regex(r"[0-9]+", priority = 3)]
    Integer,
    /// A number with a fraction or an exponent.
    #[regex(r"[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?", priority = 2)]
    #[regex(r"\.[0-9]+([eE][+-]?[0-9]+)?")]
    Float,
    /// `$name`.
    #[regex(r"\$[a-zA-Z0-9_]+")]
    Parameter,
    /// Punctuation or an operator.
    #[regex(r"[()\[\]{},;:.|!=<>+\-*/%]|\.\.|<>|!=|<=|>=|=~|\|\|")]
    Symbol,
    /// `//` and the rest of its line.
    #[regex(r"//[^\r\n]*", allow_greedy = true)]
    Comment,
    /// A character that starts no token.
    Unknown,
    /// The end of a statement's tokens.
    End,
}

/// The tokens of a script from byte `start` on, comments included.
pub fn tokens(script: &str, start: usize) -> impl Iterator<Item = (Token, Span)> {
    Token::lexer(&script[start..]).spanned().map(move |(token, range)| {
        (token.unwrap_or(Token::Unknown), Span { start: start + range.start, end: start + range.end })
    })
}
