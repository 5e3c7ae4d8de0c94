package tools

import "slices"

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// filtered returns a new list of the items that keep accepts.
func filtered[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// appendNew appends item to a short list, unless the list has it.
func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// first returns up to n items.
func first[T any](items []T, n int) []T { return items[:min(n, len(items))] }

// window returns up to n items, starting at offset.
func window[T any](items []T, offset, n int) []T { return first(items[min(offset, len(items)):], n) }
