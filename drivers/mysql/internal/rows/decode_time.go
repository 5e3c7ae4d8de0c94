package rows

// appendBinaryTemporal puts a binary cell into the text that a plain query would have sent.
// The server has left off any zeros at its end.
// A date has year (2 bytes), month, day, hour, minute, second and microseconds (4).
// A TIME has sign, days (4), hour, minute, second and microseconds (4).
func appendBinaryTemporal(dst []byte, k wireKind, decimals int, cell []byte) []byte {
	var whole [12]byte
	copy(whole[:], cell)
	var hours uint64
	var rest []byte // from the minute on
	if k == kindTime {
		if whole[0] == 1 {
			dst = append(dst, '-')
		}
		hours, rest = 24*littleEndian(whole[1:5])+uint64(whole[5]), whole[6:]
	} else {
		year := littleEndian(whole[:2])
		dst = appendPair(appendPair(dst, year/100), year%100)
		dst = appendPair(append(dst, '-'), uint64(whole[2]))
		dst = appendPair(append(dst, '-'), uint64(whole[3]))
		if k == kindDate {
			return dst
		}
		dst, hours, rest = append(dst, ' '), uint64(whole[4]), whole[5:]
	}
	if hours >= 100 { // up to 838
		dst = append(dst, byte('0'+hours/100))
	}
	dst = appendPair(dst, hours%100)
	dst = appendPair(append(dst, ':'), uint64(rest[0]))
	dst = appendPair(append(dst, ':'), uint64(rest[1]))
	if decimals == 0 {
		return dst
	}
	micros := littleEndian(rest[2:6])
	dst = appendPair(appendPair(appendPair(append(dst, '.'), micros/1e4), micros/100%100), micros%100)
	return dst[:len(dst)-maxDecimals+decimals]
}

func appendPair(dst []byte, n uint64) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }
