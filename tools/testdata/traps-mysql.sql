-- information_schema damages most of these defaults.
CREATE TABLE defaults (slash varchar(9) DEFAULT 'it''s \\', blank varchar(9) DEFAULT '', nothing varbinary(9) DEFAULT '', bytes varbinary(4) NOT NULL DEFAULT 0x004100FF, emoji varchar(9) NOT NULL DEFAULT '😀?', asks varchar(9) DEFAULT 'why?', `é` varchar(9) DEFAULT (concat('é雪', '''')), twice varchar(20) GENERATED ALWAYS AS (concat(`é`, 'é')) VIRTUAL) CHARSET utf8mb4;
CREATE TABLE person (id int PRIMARY KEY CHECK (id > 0), mail varchar(99), UNIQUE INDEX start (mail(3)), CONSTRAINT odd CHECK (mail <> 'it''s \\' AND mail <> 'é')) CHARSET utf8mb4;
-- Only MySQL runs the comment.
ALTER TABLE person COMMENT '' /*!80016 , ADD CONSTRAINT ignored CHECK (id < 9) NOT ENFORCED, ADD INDEX computed ((concat(mail, 'é')), id) */;
-- The servers list defaults for a view's columns.
CREATE VIEW joined AS SELECT a.id + 1 AS next, b.id, 'it''s \\' AS s FROM person a LEFT JOIN person b ON b.id = a.id + 1;
CREATE TABLE payment (day date, payer int) PARTITION BY RANGE (year(day)) SUBPARTITION BY HASH (payer) SUBPARTITIONS 2 (PARTITION p VALUES LESS THAN (2000));
