CREATE TABLE customer(id INT PRIMARY KEY, name VARCHAR(40), region INT);
CREATE TABLE product(id INT PRIMARY KEY, name VARCHAR(40), price DECIMAL(8, 2));
CREATE TABLE sale(id INT PRIMARY KEY, customer INT REFERENCES customer, product INT REFERENCES product, amount INT, sold DATE);
INSERT INTO customer SELECT x, 'customer ' || x, MOD(x * 7, 12) FROM SYSTEM_RANGE(0, 1999);
INSERT INTO product SELECT x, 'product ' || x, (MOD(x * 7919, 9000) + 100) / 100.0 FROM SYSTEM_RANGE(0, 499);
INSERT INTO sale SELECT x, MOD(x * x + x / 3, 2000), MOD(x * 31 + x / 7, 500), MOD(x, 9) + 1,
  DATEADD(DAY, MOD(x * 13, 365), DATE '2023-01-01') FROM SYSTEM_RANGE(1, 40000);
CREATE INDEX sale_by_day ON sale(sold);
SELECT c.region, COUNT(*), SUM(s.amount * p.price) FROM sale s JOIN customer c ON c.id = s.customer
  JOIN product p ON p.id = s.product GROUP BY c.region ORDER BY c.region;
SELECT EXTRACT(MONTH FROM sold) m, COUNT(DISTINCT customer), SUM(amount) FROM sale GROUP BY m ORDER BY m;
UPDATE sale SET amount = amount + 1 WHERE sold < DATE '2023-03-01';
DELETE FROM sale WHERE MOD(id, 10) = 0;
SELECT product, SUM(amount) total, RANK() OVER (ORDER BY SUM(amount) DESC) FROM sale GROUP BY product
  ORDER BY total DESC, product LIMIT 10;
SELECT COUNT(*) FROM customer c WHERE name LIKE '%7%' AND NOT EXISTS (SELECT 1 FROM sale WHERE customer = c.id AND amount > 8);
