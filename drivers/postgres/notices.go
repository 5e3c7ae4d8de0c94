package postgres

// notices are what the server has had to say about the caller's statement.
type notices struct {
	first []string
	count int
}

func (n *notices) add(severity, message string) {
	const kept = 5
	if severity == "DEBUG" || severity == "LOG" {
		return
	}
	n.count++
	if n.count <= kept {
		n.first = append(n.first, message)
	}
}
