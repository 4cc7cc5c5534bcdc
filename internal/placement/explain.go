package placement

// A Verdict says why an offering won or lost.
type Verdict struct {
	Class    string `json:"class"`
	Offering string `json:"offering"`
	// Price is for an hour, with its currency, or empty.
	Price string `json:"price,omitempty"`
	// Chosen counts the planned machines, and Running those the pool has.
	Chosen  int `json:"chosen"`
	Running int `json:"running"`
	// Candidate is set when nothing about the offering itself rules it out.
	Candidate bool   `json:"candidate"`
	Reason    string `json:"reason"`
}

// Explain returns a verdict on every offering of every selected class.
func Explain(p Problem, choice Choice) []Verdict {
	var out []Verdict
	for _, cl := range p.Catalog.classes {
		for _, o := range cl.offers {
			v := Verdict{Class: o.Class, Offering: o.Offering, Reason: p.Catalog.describeObstacle(o), Candidate: o.listing.obstacle == none}
			if o.Price != nil {
				v.Price = o.Price.String()
			}
			for _, l := range choice.Launch {
				if l == o {
					v.Chosen++
				}
			}
			out = append(out, v)
		}
	}
	return out
}
