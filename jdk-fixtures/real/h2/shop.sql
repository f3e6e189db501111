CREATE TABLE customer (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL, region INT);
CREATE TABLE sale (id INT PRIMARY KEY, customer INT REFERENCES customer, amount DECIMAL(10, 2), sold DATE);
INSERT INTO customer SELECT x, 'name ' || MOD(x * 7919, 10007), MOD(x, 13) FROM SYSTEM_RANGE(1, 5000);
INSERT INTO sale SELECT x, 1 + MOD(x * 31, 5000), MOD(x * 17, 9973) / 7.0, DATEADD(DAY, MOD(x, 700), DATE '2020-01-01')
  FROM SYSTEM_RANGE(1, 60000);
CREATE INDEX by_day ON sale (sold);
SELECT region, COUNT(*), SUM(amount), MEDIAN(amount) FROM sale JOIN customer c ON c.id = customer GROUP BY region ORDER BY 1;
SELECT name, total, RANK() OVER (ORDER BY total DESC)
  FROM (SELECT name, SUM(amount) total FROM sale JOIN customer c ON c.id = customer GROUP BY name) ORDER BY 3, 1 LIMIT 10;
SET AUTOCOMMIT FALSE;
UPDATE sale SET amount = amount * 2 WHERE MOD(id, 5) = 0;
ROLLBACK;
DELETE FROM sale WHERE sold < DATE '2020-03-01';
COMMIT;
SELECT EXTRACT(MONTH FROM sold) m, COUNT(DISTINCT customer), MAX(amount) FROM sale GROUP BY m ORDER BY m;
WITH RECURSIVE f(n, a, b) AS (SELECT 1, 0, 1 UNION ALL SELECT n + 1, b, a + b FROM f WHERE n < 30) SELECT MAX(n) FROM f;
SELECT COUNT(*) FROM customer WHERE REGEXP_LIKE(name, '1.*7$');
