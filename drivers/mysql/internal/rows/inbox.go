package rows

import "net"

// inbox shares the driver's buffer of received packets. Between any two of its calls
// the driver can go on from where the inbox has got to.
type inbox struct {
	buffer
	socket net.Conn
	timed  bool // the driver has a timeout for each read
	reads  int
}

// A result that takes longResult reads gets a larger buffer than the driver's 4 KiB.
const longResult, longBuffer = 4, 64 << 10

// peek returns the body of the next packet, or nil if the driver has to read that. The
// driver's buffer is at most 256 KiB, which is far below any [cursor.Plan.MaxRowBytes].
func (in *inbox) peek() []byte {
	for {
		unread, end := *in.unread, packetHeader
		if len(unread) >= packetHeader {
			end += int(littleEndian(unread[:3]))
		}
		switch {
		case end <= len(unread) && unread[3] == *in.sequence:
			return unread[packetHeader:end]
		case end <= len(unread), end > len(*in.spare), !in.receive():
			return nil
		}
	}
}

// take passes over the packet that peek has returned.
func (in *inbox) take(packet []byte) {
	*in.unread = (*in.unread)[packetHeader+len(packet):]
	*in.sequence++
}

// receive waits for more of a packet. After a failure the driver reads again and reports it.
// That would double a read timeout, so a connection that has one is left to the driver.
func (in *inbox) receive() bool {
	if in.timed {
		return false
	}
	in.reads++
	if in.reads == longResult && len(*in.spare) < longBuffer {
		*in.spare = make([]byte, longBuffer)
	}
	kept := copy(*in.spare, *in.unread)
	n, err := in.socket.Read((*in.spare)[kept:])
	*in.unread = (*in.spare)[:kept+n]
	return err == nil
}
