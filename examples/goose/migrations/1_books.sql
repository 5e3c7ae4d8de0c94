-- +goose Up
CREATE TABLE books (id int PRIMARY KEY, title varchar(40));
INSERT INTO books VALUES (1, 'Emma');
