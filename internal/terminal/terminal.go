// Package terminal prints text that users or providers wrote, so that it
// cannot move the cursor, recolour the screen or pass for a line of ours.
package terminal

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line, with every character that is not graphic, such
// as an escape, a line break or a change of writing direction, as a Go escape.
func Line(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
	}
	return b.String()
}

// Lines is like Line, but keeps line breaks.
func Lines(s string) string {
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = Line(lines[i])
	}
	return strings.Join(lines, "\n")
}

// Columns returns rows in aligned columns, each line after the indent. Every
// cell passes through Line.
func Columns(indent string, rows [][]string) string {
	return (&Layout{Indent: indent}).Rows(rows)
}

// Table writes what Columns returns.
func Table(w io.Writer, indent string, rows [][]string) error {
	_, err := io.WriteString(w, Columns(indent, rows))
	return err
}

// A Layout aligns rows that come a few at a time. Its columns only widen.
type Layout struct {
	Indent string
	widths []int
}

// Rows returns the rows as lines. Every cell passes through Line.
func (l *Layout) Rows(rows [][]string) string {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(l.widths) {
				l.widths = append(l.widths, 0)
			}
			l.widths[i] = max(l.widths[i], utf8.RuneCountInString(Line(cell)))
		}
	}
	var lines strings.Builder
	for _, row := range rows {
		line := l.Indent
		for i, cell := range row {
			line += fmt.Sprintf("%-*s  ", l.widths[i], Line(cell))
		}
		lines.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return lines.String()
}

// WithoutEmptyColumns drops the columns that have nothing but a heading.
func WithoutEmptyColumns(rows [][]string) [][]string {
	for column := len(rows[0]) - 1; column >= 0; column-- {
		if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			continue
		}
		for i := range rows {
			rows[i] = slices.Delete(rows[i], column, column+1)
		}
	}
	return rows
}
