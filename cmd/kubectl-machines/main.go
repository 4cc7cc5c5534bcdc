// Command kubectl-machines is the command machines, under the name by which kubectl
// finds it as a plugin.
package main

import "github.com/function-machines/function-machines/internal/cli"

func main() { cli.Main("kubectl machines") }
