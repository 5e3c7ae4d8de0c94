package rows

import (
	"context"
	"database/sql/driver"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// pgx leaves a connection in its database's encoding, although Go's text is UTF-8.
// lib/pq and pgdriver always ask for UTF8.

// RawBytes is the encoding of a database that may hold any bytes. Asked for UTF8,
// it fails a whole query rather than send one value that is not.
const RawBytes = "SQL_ASCII"

// useUTF8 has the server read one statement and send its results in UTF-8. That costs
// two round trips, and only on a connection in another encoding.
func (s *State) useUTF8(ctx context.Context, sql string) error {
	own := s.conn.ParameterStatus("client_encoding")
	switch {
	case own == "UTF8", own == "", own == RawBytes, s.conn.ParameterStatus("server_encoding") == RawBytes:
		return nil
	case sql == "", s.InSession, s.conn.TxStatus() == failedTransaction, controlsSession(sql):
		return nil
	}
	s.localEncoding = s.conn.TxStatus() == inTransaction
	err := s.setEncoding(ctx, "UTF8")
	if err == nil {
		s.applicationEncoding = own
	}
	return err
}

// controlsSession reports whether sql begins or ends a transaction or changes a
// setting, which would clash with a setting of ours around it.
func controlsSession(sql string) bool {
	verb := Syntax.Verb(sql)
	return sqltext.IsSessionVerb(verb) && !verb.Is("FETCH", "EXECUTE", "PREPARE", "DECLARE") && Syntax.CountStatements(sql) == 1
}

// restoreEncoding undoes useUTF8. A connection on which it cannot is closed.
func (s *State) restoreEncoding(ctx context.Context) {
	own := s.applicationEncoding
	s.applicationEncoding = ""
	if own == "" || s.conn.IsClosed() || s.localEncoding && s.conn.TxStatus() != inTransaction { // the transaction's end undoes it
		return
	}
	if s.setEncoding(ctx, own) != nil {
		_ = s.conn.Close(ctx)
	}
}

func (s *State) setEncoding(ctx context.Context, name string) error {
	verb := "SET"
	if s.localEncoding {
		verb = "SET LOCAL"
	}
	return s.exec(ctx, verb+" client_encoding = '"+name+"'")
}

// singleByte are the server's encodings that take a byte for each character.
var singleByte = map[string]*charmap.Charmap{
	"LATIN1": charmap.ISO8859_1, "LATIN2": charmap.ISO8859_2, "LATIN3": charmap.ISO8859_3, "LATIN4": charmap.ISO8859_4,
	"LATIN5": charmap.ISO8859_9, "LATIN6": charmap.ISO8859_10, "LATIN7": charmap.ISO8859_13, "LATIN8": charmap.ISO8859_14,
	"LATIN9": charmap.ISO8859_15, "LATIN10": charmap.ISO8859_16, "ISO_8859_5": charmap.ISO8859_5, "ISO_8859_6": charmap.ISO8859_6,
	"ISO_8859_7": charmap.ISO8859_7, "ISO_8859_8": charmap.ISO8859_8, "KOI8R": charmap.KOI8R, "KOI8U": charmap.KOI8U,
	"WIN866": charmap.CodePage866, "WIN874": charmap.Windows874, "WIN1250": charmap.Windows1250, "WIN1251": charmap.Windows1251,
	"WIN1252": charmap.Windows1252, "WIN1253": charmap.Windows1253, "WIN1254": charmap.Windows1254, "WIN1255": charmap.Windows1255,
	"WIN1256": charmap.Windows1256, "WIN1257": charmap.Windows1257, "WIN1258": charmap.Windows1258,
}

// convertingToUTF8 gives next its text in UTF-8. It is for a capture, which must leave the
// application its encoding. Text that is UTF-8 already, such as what the application
// itself has written, stays as it was read.
func convertingToUTF8(encoding string, next encode.Func) encode.Func {
	characters := singleByte[encoding]
	if characters == nil {
		return next
	}
	return func(dst []byte, v driver.Value) []byte {
		raw, _ := v.([]byte)
		if text, ok := v.(string); ok {
			raw = []byte(text)
		}
		if utf8.Valid(raw) {
			return next(dst, v)
		}
		decoded := make([]rune, len(raw))
		for i, b := range raw {
			if decoded[i] = characters.DecodeByte(b); decoded[i] == utf8.RuneError {
				return next(dst, v) // as hex, which loses nothing
			}
		}
		return next(dst, string(decoded))
	}
}
