package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"

	goccy "github.com/goccy/go-json"
)

// lineSession is the least that an MCP client must do: write a line, and decode one.
type lineSession struct {
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	id     int
}

func dialLines(server *exec.Cmd) (s *lineSession, err error) {
	s = &lineSession{server: server}
	if s.in, err = server.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.out = bufio.NewReaderSize(out, 1<<20)
	if err := server.Start(); err != nil {
		return nil, err
	}
	_, err = s.call("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"0"}}`)
	if err == nil {
		_, err = fmt.Fprintln(s.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	if err != nil {
		s.close()
	}
	return s, err
}

func (s *lineSession) call(method, params string) ([]byte, error) {
	s.id++
	if _, err := fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.id, method, params); err != nil {
		return nil, err
	}
	return s.out.ReadSlice('\n')
}

func (s *lineSession) runQuery(input string) (string, error) {
	line, err := s.call("tools/call", `{"name":"run_query","arguments":`+input+`}`)
	if err != nil {
		return "", err
	}
	var response struct {
		Result struct{ Content [1]struct{ Text string } }
	}
	err = goccy.Unmarshal(line, &response)
	return response.Result.Content[0].Text, err
}

func (s *lineSession) close() {
	_ = s.in.Close() // which ends the server
	_ = s.server.Wait()
}
