// A tour of HasseDB, on the graphs that examples/molecules.rs makes. Run it with scripts/run.

// Load a collection. It is indexed as it loads.
IMPORT 'molecules.txt' INTO mols;
SHOW COLLECTIONS;

// Which graphs contain an amide?
FROM mols g WHERE g CONTAINS (:N)-[:single]-(:C)-[:double]-(:O)
RETURN id(g), g.name, node_count(g) AS atoms LIMIT 5;

// Patterns are graphs, so they can be stored too, and joined against the collection.
INSERT (:O)-[:double]-(c:C)-[:single]-(:O) INTO groups SET name = 'ester or acid';
INSERT (:S)--(:S) INTO groups SET name = 'disulfide';
INSERT (a:N)--(:C)--(:C)--(:C)--(:C)--(:C)--(a) INTO groups SET name = 'pyridine ring';
INSERT (:F)--(c:C)--(:F), (c)--(:Cl) INTO groups SET name = 'CF2Cl';
FROM groups p, mols g WHERE g CONTAINS p RETURN p.name AS group, count(*) AS graphs ORDER BY graphs DESC;

// How much did the index spare the verifier?
PROFILE FROM mols g WHERE g CONTAINS (:Cl)--(:C)--(:C)--(:N)--(:C)--(:S) RETURN count(*);

// MATCH gives a row for each embedding.
FROM mols g MATCH (a:C)-[e]-(b:N|O) RETURN label(b) AS atom, label(e) AS bond, count(*) AS bonds ORDER BY bonds DESC;

// Keep what has none of the groups, and one copy of each shape.
FROM mols g WHERE NOT EXISTS {FROM groups p WHERE g CONTAINS p} INSERT g INTO clean;
FROM clean g WHERE id(g) NOT IN {FROM clean h RETURN min(id(h)) GROUP BY canonical(h)} DELETE g;

// What shape does each graph have? Store its persistence as a vector, and count its rings.
CREATE FEATURE shape ON clean g AS topology.features(g, max_size: 3);
FROM clean g CALL topology.persistence(g, complex: 'graph') YIELD dim, count WHERE dim = 1
RETURN g.name, sum(count) AS rings ORDER BY rings DESC LIMIT 3;

// Draw some hits with the match marked, and save a table.
EXPORT (FROM mols g WHERE g CONTAINS (:S)--(:S) RETURN g LIMIT 12) TO 'disulfides.svg';
EXPORT (FROM clean g RETURN g.name, node_count(g) AS atoms) TO 'clean.csv';
EXPORT (FROM clean g RETURN id(g), g.shape) TO 'shapes.npy';
