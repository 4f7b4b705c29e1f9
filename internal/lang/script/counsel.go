package script

import (
	"context"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/lang/narrate"
)

// Counsel is what replays found out about all the damage of one run. The zero Counsel has no advice.
type Counsel struct {
	// Losses, Incidents and Anomalies are in the order of the report's.
	Losses, Incidents, Anomalies []Advice
	// Divergence is for all the divergences, or nil.
	Divergence *Advice
}

// Counsel replays the scenario in search of what would have prevented each kind of damage. With an error it returns what it has so far.
func (s *Scenario) Counsel(ctx context.Context, options Options, report isrsim.Report, divergences []narrate.Divergence) (c Counsel, err error) {
	if c.Incidents, err = s.IncidentRemedies(ctx, options, report); err != nil {
		return c, err
	}
	if c.Anomalies, err = s.AnomalyRemedies(ctx, options, report); err != nil {
		return c, err
	}
	if c.Losses, err = s.Remedies(ctx, options, report); err != nil || len(divergences) == 0 {
		return c, err
	}
	advice, err := s.DivergenceRemedies(ctx, options, report)
	if err == nil {
		c.Divergence = &advice
	}
	return c, err
}

// Closing returns the report at the end of the run, with the advice under each story.
func (c Counsel) Closing(report isrsim.Report, divergences []narrate.Divergence) narrate.Closing {
	told := func(all []Advice) (texts []string) {
		for _, advice := range all {
			texts = append(texts, advice.String())
		}
		return texts
	}
	closing := narrate.Closing{
		Report: report, Divergences: divergences,
		LossAdvice: told(c.Losses), IncidentAdvice: told(c.Incidents), AnomalyAdvice: told(c.Anomalies),
	}
	if c.Divergence != nil {
		closing.DivergenceAdvice = c.Divergence.String()
	}
	return closing
}
