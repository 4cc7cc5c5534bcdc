// Command machines shows and steers the pools of a cluster, and previews and simulates
// what function-machines does with one.
package main

import "github.com/function-machines/function-machines/internal/cli"

func main() { cli.Main("machines") }
