//! What to write in place of the forms of SQL and Cypher that the language lacks.

use super::Token;
use super::cursor::{Parser, syntax_error};
use crate::{Error, ErrorKind};

/// Forms, with `;` between them, and the advice for any of them. A form is tokens with spaces between, where `_` is any
/// token and `name` any name. The first that covers the place of a syntax error replaces that error.
const FORMS: &[(&str, &str)] = &[
    (
        "IN ( SELECT _; IN ( SELECT * _; EXISTS ( SELECT _; EXISTS ( SELECT * _",
        "a subquery stands in braces: `x IN {FROM mols h RETURN h.name}`, or `EXISTS {FROM mols h WHERE ...}`",
    ),
    (
        "FROM (; AS (; WITH RECURSIVE _",
        "there are no derived tables; pass rows on with WITH, as in \
         `FROM mols g WITH g.class AS class, count(*) AS n WHERE n > 1 RETURN class`, or use `CALL {query}`",
    ),
    ("( SELECT _; ( SELECT * _", "a subquery stands in braces: `{FROM mols h RETURN max(h.price)}`"),
    (
        "SELECT",
        "there is no SELECT; a query starts with FROM and ends with RETURN: `FROM mols g RETURN g.name`",
    ),
    (
        "LEFT JOIN; LEFT OUTER; RIGHT JOIN; RIGHT OUTER; FULL JOIN; FULL OUTER",
        "there is no outer join; return a subquery, which is null where nothing fits, as in \
         `FROM a g RETURN g.name, {FROM b h WHERE h.key = g.key RETURN h.price}`; within a graph, use OPTIONAL MATCH",
    ),
    (
        "INNER JOIN; CROSS JOIN; NATURAL JOIN; JOIN _",
        "there is no JOIN; list the collections, and compare them in WHERE: `FROM a g, b h WHERE g.key = h.key`",
    ),
    ("OFFSET", "OFFSET is written SKIP: `SKIP 20 LIMIT 10`"),
    ("FETCH FIRST; FETCH NEXT", "FETCH is written LIMIT: `LIMIT 10`"),
    ("ASCENDING; DESCENDING", "write ASC or DESC"),
    (
        "NULLS FIRST; NULLS LAST",
        "nulls always come last; to put them first, write `ORDER BY x IS NULL DESC, x`",
    ),
    (
        "LIKE; ILIKE; REGEXP; SIMILAR TO",
        "text is matched by STARTS WITH, ENDS WITH, CONTAINS, or a regular expression: `g.name =~ '(?i).*acid'`",
    ),
    (
        "INTERSECT; EXCEPT; MINUS",
        "there is no INTERSECT or EXCEPT; write `WHERE x IN {query}` or `WHERE x NOT IN {query}`",
    ),
    (
        ") OVER",
        "there are no window functions; `WITH collect(x) AS xs UNWIND range(1, size(xs)) AS rank` numbers rows, \
         and a subquery gives a total beside each row",
    ),
    (") FILTER (", "an aggregate skips nulls, so write `count(CASE WHEN condition THEN 1 END)`"),
    (": :", "convert with to_integer(x), to_float(x) or to_string(x)"),
    (
        "IS TRUE; IS FALSE; IS NOT TRUE; IS NOT FALSE",
        "write `coalesce(x, false)`, or `NOT coalesce(x, true)`",
    ),
    ("IS DISTINCT; IS NOT DISTINCT", "lists compare their nulls too: write `[a] <> [b]`, or `[a] = [b]`"),
    ("= =", "equality is written `=`"),
    ("& &", "write AND"),
    ("XOR", "write `(a) <> (b)` for a XOR b"),
    ("^; * *", "a power is written `pow(x, y)`"),
    (") - - name", "a node stands in brackets, as in `(a)--(b)`; a comment starts with `//`"),
    ("/ *; #; - - name name", "a comment starts with `//`"),
    ("?; @; = :; % s", "a parameter has a name, and is written `$name`"),
    ("UPDATE", "there is no UPDATE; end a query with SET: `FROM mols g WHERE ... SET g.price = 3`"),
    ("DELETE FROM; TRUNCATE", "end a query with DELETE: `FROM mols g WHERE ... DELETE g`"),
    (
        "DETACH",
        "DELETE removes whole graphs, as in `DELETE g`; to drop some nodes, insert `subgraph(g, nodes)` of the others",
    ),
    ("REMOVE", "a property is removed by `SET g.name = null`"),
    (
        "INSERT INTO; CREATE (",
        "INSERT adds a whole graph to a collection: `INSERT (:C)--(:O) INTO mols SET name = 'methanol'`",
    ),
    (
        "MERGE; UPSERT; ON CONFLICT",
        "to insert only what is new, write `WITH $name AS name WHERE NOT EXISTS {FROM mols g WHERE g.name = name} \
         INSERT $graph INTO mols SET name = name`; IMPORT takes `WITH (mode: 'upsert', key: 'name')`",
    ),
    ("FOREACH", "write UNWIND before the write: `FROM mols g UNWIND nodes(g) AS n SET n.seen = true`"),
    ("LOAD CSV; LOAD FROM; COPY", "files are read by `IMPORT 'file.csv' INTO mols`, and written by EXPORT"),
    (
        "CREATE TABLE; CREATE NODE; CREATE REL; ALTER",
        "a collection has no schema: `CREATE COLLECTION mols` makes one, and any SET, INSERT or IMPORT adds properties",
    ),
    ("DROP TABLE", "write `DROP COLLECTION name`"),
    ("SHOW TABLES; SHOW DATABASES", "write SHOW COLLECTIONS, and `DESCRIBE name` for the properties of one"),
    (
        "CREATE VIEW; CREATE FUNCTION",
        "store a query by `CREATE PROCEDURE name() AS query`, and run it by `CALL name()`",
    ),
    (
        "CREATE INDEX _ ON; CREATE INDEX FOR; CREATE INDEX _ FOR; CREATE INDEX ON _ (; CREATE UNIQUE",
        "an index has no name: `CREATE INDEX ON mols USING property(name: 'vendor_id')`",
    ),
    (
        "CREATE CONSTRAINT",
        "there are no constraints; IMPORT keeps a key unique `WITH (mode: 'upsert', key: 'name')`",
    ),
    ("USE", "a query names its collection: `FROM mols g ...`"),
    ("START TRANSACTION", "write BEGIN"),
    ("VACUUM; CHECKPOINT", "write COMPACT"),
    ("EXPLAIN ANALYZE", "write PROFILE"),
    (
        "PREPARE; EXECUTE",
        "a host program prepares statements; in the language, use CREATE PROCEDURE and CALL",
    ),
    (
        "MATCH _ =; * SHORTEST; * ALL SHORTEST; * WSHORTEST; MATCH SHORTEST; MATCH ANY",
        "a path has no variable; `MATCH (a)-[*]->(b)` finds its ends, and `shortest_path(a, b)` lists the nodes of one",
    ),
    (
        "- > {; - - {; ] - {; - > +; - - +; ] - +; - > *",
        "the lengths of a path stand in its brackets: `(a)-[*1..3]->(b)`",
    ),
    (
        "( _ WHERE; ( _ : _ WHERE; [ _ WHERE; [ _ : _ WHERE",
        "a condition follows the whole pattern: `MATCH (a)--(b) WHERE ...`",
    ),
    ("{ .", "write the map out: `{name: n.name}`"),
    ("+ =", "set each property by name: `SET n.a = 1, n.b = 2`"),
];

/// Names of functions and procedures, with spaces between, and the advice for any of them.
const CALLS: &[(&str, &str)] = &[
    ("labels", "a node has one label: write `label(n)`"),
    ("start_node", "write `source(e)`"),
    ("end_node", "write `target(e)`"),
    ("relationships rels", "write `edges(g)`"),
    ("element_id rowid", "write `id(x)`"),
    ("properties keys", "name each property, as in `n.charge`; `DESCRIBE collection` lists them"),
    ("exists", "write `x IS NOT NULL`, or `EXISTS {subquery}`"),
    ("reduce", "write `list_sum([x IN list | value])`, or UNWIND the list and aggregate"),
    ("single", "write `size([x IN list WHERE condition]) = 1`"),
    ("cast convert", "convert with to_integer(x), to_float(x) or to_string(x)"),
    ("extract", "write `[x IN list | value]`; of a date, which is ISO 8601 text, `substring(date, 0, 4)`"),
    ("rand", "write `random(seed)`, as in `ORDER BY random(42)`"),
    ("ifnull nvl isnull", "write `coalesce(x, default)`"),
    ("nullif iif if", "write `CASE WHEN condition THEN x ELSE y END`"),
    ("concat", "write `a || b`"),
    ("string_agg group_concat listagg", "write `join(collect(x), ', ')`"),
    ("array_agg list", "write `collect(x)`"),
    ("unnest explode", "write `UNWIND list AS x`"),
    ("len char_length cardinality array_length is_empty", "write `size(x)`"),
    ("substr", "write `substring(text, start, length)`, where the first character is 0"),
    ("contains instr position strpos", "write `text CONTAINS part`"),
    ("regexp_matches regexp_like", "write `text =~ expression`"),
    ("power", "write `pow(x, y)`"),
    ("ln", "write `log(x)`"),
    ("mod", "write `x % y`"),
    ("ceiling", "write `ceil(x)`"),
    ("mean", "write `avg(x)`"),
    ("stddev stddev_samp std variance var_samp", "`stdev(x)` is the sample standard deviation"),
    ("percentile_cont percentile_disc quantile", "write `median(x)`, or pick from `sort(collect(x))`"),
    (
        "now date datetime timestamp current_date",
        "dates are ISO 8601 text, which sorts rightly; pass today's as a parameter",
    ),
    ("all_shortest_paths", "`shortest_path(a, b)` gives one shortest path"),
    ("db.labels db.schema db.property_keys db.relationship_types table_info", "write `DESCRIBE collection`"),
    ("show_tables", "write SHOW COLLECTIONS"),
    ("gds.wcc.stream weakly_connected_components", "write `CALL graph.components(g)`"),
    (
        "gds.scc.stream strongly_connected_components graph.strong_components",
        "write `CALL graph.components(g, strong: true)`",
    ),
];

/// The end of the message for a function or procedure that does not exist, if another language has it.
pub(crate) fn instead_of_call(name: &str) -> Option<String> {
    let letters = |name: &str| name.replace('_', "").to_lowercase();
    let has_name = |names: &str| names.split(' ').any(|known| letters(known) == letters(name));
    CALLS.iter().find(|(names, _)| has_name(names)).map(|(_, advice)| format!("; {advice}"))
}

impl Parser<'_> {
    /// The error that stopped the parser, or advice if it stopped inside a form of another language.
    pub(super) fn advise(&mut self, error: Error) -> Error {
        const LONGEST_FORM: usize = 6;

        if error.kind() != ErrorKind::Syntax || self.token(0) == Token::Unclosed {
            return error;
        }
        let mut found = Vec::new();
        for behind in 0..LONGEST_FORM {
            let covers = |form: &str| form.split(' ').count() > behind && self.is_form(form);
            let number = FORMS.iter().position(|(forms, _)| forms.split("; ").any(covers));
            found.extend(number.map(|number| (number, self.span())));
            if !self.retreat() {
                break;
            }
        }
        let first = found.into_iter().min_by_key(|(number, _)| *number);
        first.map_or(error, |(number, span)| syntax_error(FORMS[number].1, span))
    }

    fn is_form(&self, form: &str) -> bool {
        form.split(' ').enumerate().all(|(ahead, token)| match token {
            "_" => true,
            "name" => self.is_name(ahead),
            _ => self.is(ahead, token),
        })
    }
}
