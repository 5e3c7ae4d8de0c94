package postgres

import (
	"encoding/binary"
	"runtime"
	"time"
)

// inbox shares pgx's buffer of received messages, so that rows can be encoded where
// they lie. Between any two of its calls pgx can go on from where the inbox has got to.
type inbox struct {
	buffer     **[]byte
	start, end *int // of the bytes that nobody has taken
	size       *int // what pgx makes the buffer whenever it is empty
	// plainSocket says that a read brings all that has arrived. Under TLS it brings one record.
	plainSocket bool

	reads     int
	usualSize int       // 0 until the buffer has been enlarged
	enlarged  time.Time // when that was
}

const (
	messageHeader = 5 // a type, and a length that counts itself
	// A result that takes longResult reads gets a larger buffer than pgx's 8 KiB.
	longResult, longBuffer = 16, 256 << 10
	// The server sends 8 KiB at a time, and being woken for each costs more than encoding
	// it. So once a result has run for many pauses, we let its rows gather for one.
	pause, manyPauses = time.Millisecond, 20
	// On other systems a socket's buffer may fill during a pause, which would hold up the server.
	mayPause = runtime.GOOS == "linux"
)

// takeRow returns the body of the next message, or nil if pgx has to read that: it is
// no row, or has not all arrived.
func (in *inbox) takeRow() []byte {
	unread := (**in.buffer)[*in.start:*in.end]
	if len(unread) < messageHeader || unread[0] != dataRowMessage {
		return nil
	}
	end := 1 + uint64(binary.BigEndian.Uint32(unread[1:]))
	if end < messageHeader || end > uint64(len(unread)) || end > longBuffer { // inboxOf has checked that pgx allows this much
		return nil
	}
	*in.start += int(end)
	return unread[messageHeader:end]
}

// makeRoom is called before pgx reads a message that takeRow has left.
func (in *inbox) makeRoom() {
	buffer := **in.buffer
	unread := buffer[*in.start:*in.end]
	if len(unread) > 0 && unread[0] != dataRowMessage || len(buffer) > longBuffer {
		return
	}
	in.reads++
	switch {
	case in.usualSize > 0:
		caughtUp := in.plainSocket && *in.end < longBuffer/4 // the last read has emptied the socket
		if mayPause && caughtUp && time.Since(in.enlarged) > manyPauses*pause {
			time.Sleep(pause)
		}
	case in.reads >= longResult && *in.size < longBuffer:
		larger := make([]byte, longBuffer)
		buffer, *in.buffer = larger, &larger
		in.usualSize, *in.size, in.enlarged = *in.size, longBuffer, time.Now()
	}
	*in.start, *in.end = 0, copy(buffer, unread)
}

// close has pgx go back to its usual buffer.
func (in *inbox) close() {
	if in.usualSize > 0 {
		*in.size = in.usualSize
	}
}
