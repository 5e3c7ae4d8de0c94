package connect

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome replaces a path's first element with the user's home folder, if it is ~.
// No shell has done that for a path that is inside a URL, or that an MCP client passes on.
func ExpandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("the path begins with ~, and %w: write the whole path", err)
	}
	return filepath.Join(home, path[1:]), nil
}
