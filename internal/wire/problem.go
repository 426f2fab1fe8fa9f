package wire

import "fmt"

// Problem is an error as RFC 9457 writes it.
type Problem struct {
	Title  string  `json:"title"`
	Status int     `json:"status"`
	Detail string  `json:"detail" doc:"The cause and the remedy."`
	Errors []Fault `json:"errors,omitempty" doc:"The fields at fault."`
	// RetryAfter is the header of that name, in seconds, if there is one.
	RetryAfter int `json:"-"`
}

// Fault is what is wrong with one field.
type Fault struct {
	Field   string `json:"field"`
	Message string `json:"message"`
	Line    int    `json:"line,omitempty" doc:"For a file."`
}

func (p *Problem) Error() string { return fmt.Sprintf("%s (%d)", p.Detail, p.Status) }

// GetStatus and ContentType let huma send a Problem.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType is always that of a problem.
func (*Problem) ContentType(string) string { return "application/problem+json" }
