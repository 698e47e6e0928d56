-- Names the results in which bwc and the baseline differ.
ATTACH 'warehouse/warehouse.duckdb' AS ours (READ_ONLY);
ATTACH 'baseline.duckdb' AS theirs (READ_ONLY);
CREATE VIEW their_orders AS SELECT * EXCLUDE (load_id) FROM theirs.orders;
CREATE VIEW their_stack AS SELECT order_no, item, order_date, customer, material, plant, quantity, amount, currency, status, note FROM theirs.quarantine;
CREATE VIEW our_stack AS SELECT COLUMNS('^[^_]') FROM ours.errors.orders;
CREATE MACRO differ(a, b) AS
  EXISTS (FROM query_table(a) EXCEPT ALL FROM query_table(b)) OR (SELECT count(*) FROM query_table(a)) <> (SELECT count(*) FROM query_table(b));
SELECT concat_ws(', ',
  if(differ('ours.dso.orders', 'their_orders'), 'the DSO', NULL),
  if(differ('our_stack', 'their_stack'), 'the stack', NULL),
  if(differ('ours.cube.sales', 'theirs.sales'), 'the cube', NULL));
