/* The C interface of HasseDB. Generated from capi/src; docs/c.md is its manual. */

#ifndef HASSEDB_H
#define HASSEDB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// For `hasse_open`: only read.
#define HASSE_READ_ONLY 1

// For `hasse_open`: refuse `IMPORT`, `EXPORT` and `BACKUP`.
#define HASSE_NO_FILE_ACCESS 2

// How a call ended. After any but `HASSE_STATUS_OK`, `hasse_error` gives the message.
typedef enum HasseStatus {
  // It succeeded.
  HASSE_STATUS_OK = 0,
  // The text is not a statement.
  HASSE_STATUS_SYNTAX = 1,
  // Something does not exist or makes no sense, or a needed pointer is null.
  HASSE_STATUS_INVALID = 2,
  // A value has the wrong type or range.
  HASSE_STATUS_VALUE = 3,
  // A stated limit was passed.
  HASSE_STATUS_LIMIT = 4,
  // A file could not be imported or exported.
  HASSE_STATUS_FILE = 5,
  // Another process holds the database.
  HASSE_STATUS_LOCKED = 6,
  // The stored data is damaged.
  HASSE_STATUS_DAMAGED = 7,
  // The database could not be opened, read or written.
  HASSE_STATUS_STORAGE = 8,
  // `hasse_interrupt` was called.
  HASSE_STATUS_CANCELLED = 9,
  // The time allowed ran out.
  HASSE_STATUS_TIMEOUT = 10,
  // A fault in HasseDB itself.
  HASSE_STATUS_INTERNAL = 11,
} HasseStatus;

// What a cell holds.
typedef enum HasseType {
  // No value, or no such cell.
  HASSE_TYPE_NULL = 0,
  // Read it with `hasse_int`.
  HASSE_TYPE_BOOL = 1,
  // Read it with `hasse_int`.
  HASSE_TYPE_INT = 2,
  // Read it with `hasse_float`.
  HASSE_TYPE_FLOAT = 3,
  // Read it with `hasse_text`.
  HASSE_TYPE_TEXT = 4,
  // `hasse_text` gives it as JSON.
  HASSE_TYPE_LIST = 5,
  // Read it with `hasse_vector`.
  HASSE_TYPE_VECTOR = 6,
} HasseType;

// A connection: an open database with settings and perhaps a transaction. Its calls take turns.
typedef struct HasseDb HasseDb;

// A graph in memory, to insert or to pass as a parameter.
typedef struct HasseGraph HasseGraph;

// The values of a statement's `$name`s. Each is copied when it is set.
typedef struct HasseParameters HasseParameters;

// The rows of a statement, which outlive its connection. A graph, node or edge is there as it prints.
typedef struct HasseRows HasseRows;

// One parsed statement. Any connection and any thread may run it.
typedef struct HasseStatement HasseStatement;

// An edge between two nodes, which count from 0.
typedef struct HasseEdge {
  // Where it starts.
  uint32_t source;
  // Where it ends.
  uint32_t target;
  // Null for none.
  const char *label;
} HasseEdge;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Opens the database in a folder, or a temporary one if `path` is null. With 0 `threads`, one for each core.
enum HasseStatus hasse_open(const char *path, uint32_t flags, size_t threads, struct HasseDb **db);

// Another connection to the same database, so that another thread can run statements at the same time.
struct HasseDb *hasse_connect(const struct HasseDb *db);

// Rolls back an open transaction. The database closes with its last connection.
void hasse_close(struct HasseDb *db);

// Stops the connection's running statement. Any thread, or a signal handler, may call it.
void hasse_interrupt(const struct HasseDb *db);

// Runs statements, and gives the rows of the last that has any columns. `parameters` and `rows` may be null.
enum HasseStatus hasse_execute(const struct HasseDb *db,
                               const char *statements,
                               const struct HasseParameters *parameters,
                               struct HasseRows **rows);

// Adds graphs to a collection, all or none. Their ids count up from `first_id`, which may be null.
enum HasseStatus hasse_insert(const struct HasseDb *db,
                              const char *collection,
                              const struct HasseGraph *const *graphs,
                              size_t count,
                              uint64_t *first_id);

// Makes a graph. `labels` has an entry for each node; it, or any entry, may be null.
enum HasseStatus hasse_graph_new(bool directed,
                                 uint32_t node_count,
                                 const char *const *labels,
                                 size_t edge_count,
                                 const struct HasseEdge *edges,
                                 struct HasseGraph **graph);

// Frees a graph.
void hasse_graph_free(struct HasseGraph *graph);

// No parameters yet.
struct HasseParameters *hasse_parameters_new(void);

// Frees parameters.
void hasse_parameters_free(struct HasseParameters *parameters);

// Sets `$name` to true or false.
enum HasseStatus hasse_set_bool(struct HasseParameters *parameters, const char *name, bool value);

// Sets `$name` to an integer.
enum HasseStatus hasse_set_int(struct HasseParameters *parameters, const char *name, int64_t value);

// Sets `$name` to a float.
enum HasseStatus hasse_set_float(struct HasseParameters *parameters, const char *name, double value);

// Sets `$name` to text, or to null.
enum HasseStatus hasse_set_text(struct HasseParameters *parameters, const char *name, const char *value);

// Sets `$name` to a vector.
enum HasseStatus hasse_set_vector(struct HasseParameters *parameters,
                                  const char *name,
                                  const double *items,
                                  size_t count);

// Sets `$name` to a graph.
enum HasseStatus hasse_set_graph(struct HasseParameters *parameters,
                                 const char *name,
                                 const struct HasseGraph *graph);

// The number of rows.
size_t hasse_row_count(const struct HasseRows *rows);

// The number of columns.
size_t hasse_column_count(const struct HasseRows *rows);

// The name of a column, or null if there is no such column.
const char *hasse_column_name(const struct HasseRows *rows, size_t column);

// The last statement's summary, and what it merged, missed or left out, a line each.
const char *hasse_messages(const struct HasseRows *rows);

// What a cell holds.
enum HasseType hasse_type(const struct HasseRows *rows, size_t row, size_t column);

// An integer, or 1 for true; 0 for anything else.
int64_t hasse_int(const struct HasseRows *rows, size_t row, size_t column);

// A float or an integer; NaN for anything else.
double hasse_float(const struct HasseRows *rows, size_t row, size_t column);

// Any value as it prints, or null if there is none. The text lasts as long as the rows.
const char *hasse_text(const struct HasseRows *rows, size_t row, size_t column);

// The numbers of a vector and their `count`, or null for anything else. They last as long as the rows.
const double *hasse_vector(const struct HasseRows *rows, size_t row, size_t column, size_t *count);

// Frees rows.
void hasse_rows_free(struct HasseRows *rows);

// Parses one statement.
enum HasseStatus hasse_prepare(const char *source, struct HasseStatement **statement);

// Frees a statement.
void hasse_statement_free(struct HasseStatement *statement);

// Runs a prepared statement. `parameters` and `rows` may be null.
enum HasseStatus hasse_run(const struct HasseDb *db,
                           const struct HasseStatement *statement,
                           const struct HasseParameters *parameters,
                           struct HasseRows **rows);

// Runs a prepared query for each of `count` sets of parameters, and makes all of its changes or none. `rows` may be null.
enum HasseStatus hasse_run_many(const struct HasseDb *db,
                                const struct HasseStatement *statement,
                                const struct HasseParameters *const *sets,
                                size_t count,
                                struct HasseRows **rows);

// The message of this thread's last failure. It lasts until the thread's next one.
const char *hasse_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* HASSEDB_H */
