// Package schema is what ent generates package store from.
package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
)

// Book is the one entity.
type Book struct{ ent.Schema }

// Fields returns the columns besides id.
func (Book) Fields() []ent.Field { return []ent.Field{field.String("title").Unique()} }
