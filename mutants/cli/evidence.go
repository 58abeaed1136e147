package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/mutants/evidence"
)

func (p program) evidenceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evidence --base REF [packages]",
		Short: "Gather the proof that a change needs, for its pull request",
		Long: `Evidence compares the working tree with its merge base with REF. It shows which
new tests fail without the change, whether undoing each part of it makes a test
fail, which mutants survive, and which tests were already failing.

It fails if a test newly fails, or if mutate run --since REF would fail.`,
		Example: `  mutate evidence --base origin/main
  mutate evidence --base main --require-red --require-reverts ./pay/...
  mutate evidence --base main --probes probes.json --markdown comment.md`,
	}
	var (
		opts evidence.Options
		out  outputs
	)
	own := cmd.Flags()
	base := own.String("base", "", "compare with the merge base with `REF`")
	cobra.CheckErr(cmd.MarkFlagRequired("base"))
	own.BoolVar(&opts.RequireRed, "require-red", false, "fail unless a test that passes now fails on the base")
	own.BoolVar(&opts.RequireReverts, "require-reverts", false,
		"fail if a part of the change can be undone with no test failing")
	own.StringVar(&opts.Probes, "probes", "", "include the `REPORT` of probes run --json")
	own.StringVar(&out.markdown, "markdown", "", "write the Markdown to `FILE`, not to stdout")
	own.StringVar(&out.json, "json", "", "write JSON to `FILE` (- is stdout)")
	flags := p.newOptionFlags(cmd).addKinds().addGate().addBuild().addRun()

	cmd.RunE = func(cmd *cobra.Command, packages []string) (err error) {
		project, err := flags.modules(packages)
		if err != nil {
			return err
		}
		if out.markdown == "" && out.json != stdout {
			out.markdown = stdout
		}
		if err := out.prepare(project); err != nil {
			return err
		}
		opts.Run.Since = *base
		proof, err := gatherEvidence(cmd.Context(), project, opts)
		if proof == nil {
			return err
		}
		if err != nil {
			warn(err.Error())
		}
		return cmp.Or(writeEvidence(proof, out), statusOf(proof.Decision.Ruling))
	}
	return cmd
}

// gatherEvidence examines every module of a project. Of shared.Run it uses only Since.
func gatherEvidence(ctx context.Context, p project, shared evidence.Options) (_ *evidence.Report, err error) {
	display := options{Warn: warn}
	defer showProgress(&display)()
	var each []evidence.Options
	for _, module := range p.modules {
		opts := shared
		opts.Run = module
		opts.Run.Since = shared.Run.Since
		opts.Run.Progress, opts.Run.Warn = display.Progress, display.Warn
		if opts.Gate, err = module.Gate(); err != nil {
			return nil, err
		}
		each = append(each, opts)
	}
	if p.root == "" {
		return evidence.Gather(ctx, each[0])
	}
	return evidence.GatherModules(ctx, p.root, each)
}

func writeEvidence(proof *evidence.Report, out outputs) error {
	if d := proof.Decision; out.markdown != stdout {
		warn(strings.TrimSuffix(fmt.Sprintf("evidence: %s: %s", d.Ruling, strings.Join(d.Causes, ", ")), ": "))
	}
	return errors.Join(
		writeReport(out.json, proof.WriteJSON),
		writeReport(out.markdown, proof.WriteMarkdown),
		tellGitHub(os.Stderr, proof.Mutants, func(file string) error { return appendTo(file, proof.WriteMarkdown) }),
	)
}

func appendTo(file string, write func(io.Writer) error) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}
