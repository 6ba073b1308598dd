// Stores some rings, and finds those that contain a path. Run it with a folder for the database.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "hassedb.h"

static void check(HasseStatus status) {
  if (status != HASSE_STATUS_OK) {
    fprintf(stderr, "error: %s\n", hasse_error());
    exit(1);
  }
}

// A chain of carbons, closed into a ring or not.
static HasseGraph *chain(uint32_t size, bool closed) {
  const char *labels[8];
  HasseEdge edges[8];
  for (uint32_t node = 0; node < size; node++) {
    labels[node] = "C";
    edges[node] = (HasseEdge){.source = node, .target = (node + 1) % size, .label = NULL};
  }
  HasseGraph *graph;
  check(hasse_graph_new(false, size, labels, closed ? size : size - 1, edges, &graph));
  return graph;
}

int main(int argc, char **argv) {
  HasseDb *db;
  check(hasse_open(argc > 1 ? argv[1] : NULL, 0, 0, &db));

  for (uint32_t size = 3; size <= 6; size++) {
    HasseGraph *ring = chain(size, true);
    check(hasse_insert(db, "rings", (const HasseGraph *[]){ring}, 1, NULL));
    hasse_graph_free(ring);
  }

  HasseGraph *path = chain(5, false);
  HasseParameters *parameters = hasse_parameters_new();
  check(hasse_set_graph(parameters, "path", path));
  check(hasse_set_text(parameters, "word", "ring"));

  HasseRows *rows;
  check(hasse_execute(db,
                      "FROM rings g WHERE g CONTAINS $path "
                      "RETURN id(g), $word || ' of ' || to_string(node_count(g)), vector([0.5, edge_count(g)])",
                      parameters, &rows));
  for (size_t row = 0; row < hasse_row_count(rows); row++) {
    size_t count;
    const double *vector = hasse_vector(rows, row, 2, &count);
    printf("%" PRId64 ": %s, %g edges\n", hasse_int(rows, row, 0), hasse_text(rows, row, 1), vector[count - 1]);
  }
  hasse_rows_free(rows);

  if (hasse_execute(db, "FROM ring g RETURN g", NULL, &rows) == HASSE_STATUS_INVALID) {
    puts(hasse_error());
  }

  hasse_parameters_free(parameters);
  hasse_graph_free(path);
  hasse_close(db);
  return 0;
}
