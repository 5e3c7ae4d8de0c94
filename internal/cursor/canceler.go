package cursor

import "context"

// Canceler is all that an engine says about stopping one statement. The zero
// value suits a driver of which nothing is known.
type Canceler struct {
	// Send asks the server to cancel whatever the connection is running. It is
	// called on another goroutine, again and again until the statement answers.
	// It returns nil only once the server has acted on the request. If Send is
	// nil, the statement is stopped by ending the context that the driver has.
	Send func(context.Context) error
	// Connect, if set, is called before each Send, to get what Send needs. Its
	// context ends as soon as the statement answers, so it must not cancel anything.
	Connect func(context.Context) error
	// Bind, if set, adds to the context that the driver gets, for an engine that has
	// to see the statement's requests in order to cancel it.
	Bind func(context.Context) context.Context
	// Done, if set, returns the channel that ends the driver's context for an [InProcess]
	// statement. Without it that context cannot end.
	Done func() <-chan struct{}
	// Disconnect, if set, closes the connection's socket. That is then how we hang up, and
	// the driver gets a context that cannot end, which is cheaper for it.
	Disconnect func()
	// MayKeepWrites says that the server does not always undo a write that it has canceled.
	MayKeepWrites bool
	// UndoesScripts says that the server runs a script as one transaction, unless the script commits.
	UndoesScripts bool
	// KeepsTransaction says that the connection's transaction survives Send.
	// Otherwise a limit is met by reading the remaining rows, in a transaction.
	KeepsTransaction bool
	// Finish, if set, is called once when the statement has answered and no Send
	// is under way, on the goroutine that has the connection.
	Finish func(context.Context, Ending) error
}

// Location says where a statement runs.
type Location uint8

const (
	// Unknown leaves it to the driver's Close to deal with rows that were not read.
	Unknown Location = iota
	// Server statements run on when their client stops listening, so they are over
	// only once their last row or their error has been read.
	Server
	// InProcess statements run only within a call to the driver.
	InProcess
)

// Ending tells [Canceler.Finish] what has happened to the statement.
type Ending uint8

const (
	// Undisturbed statements succeeded or failed by themselves.
	Undisturbed Ending = iota
	// Abandoned statements had rows left over, and ended before a cancel was sent.
	Abandoned
	// Canceled statements were sent a cancel, which may have arrived after their end.
	Canceled
	// Unsettled means that a cancel may still be on its way, or that the server
	// never answered. The connection must not be used again.
	Unsettled
)
