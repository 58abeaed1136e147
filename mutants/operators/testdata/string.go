package ops

type tagged struct {
	Name string `json:"name"`
}

func text(s string) bool { return s == "" || s == "x" } // want `"mutant"` `""`
