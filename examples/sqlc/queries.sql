-- name: AddBook :exec
INSERT INTO books (title) VALUES ($1);

-- name: ListBooks :many
SELECT * FROM books ORDER BY id;
