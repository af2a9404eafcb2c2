package table

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatLabelsTellOfTheirOrder(t *testing.T) {
	for list, want := range map[string]Evidence{
		"W1|W2|W3|W4|W5|W6|W7|W8|W9|W10|W11|W12":  Numbered,
		"1 = never|2 = rarely|3 = often":          Numbered,
		"W-9|W-10|W-11":                           EvenSteps,
		"day -7|day 0|day 7|day 14":               EvenSteps,
		"0.25 mg|0.5 mg|0.75 mg":                  EvenSteps,
		"0,25 mg|0,5 mg|10 mg":                    InOrder,
		"0-9|10-19|20-29":                         EvenSteps,
		"2020-Q3|2020-Q4|2021-Q1":                 EvenSteps,
		"2023-11|2023-12|2024-01":                 EvenSteps,
		"2023-12|2024-01|2024-03":                 InOrder,
		"2024-01-31|2024-02-29|2024-03-31":        EvenSteps,
		"2023-12-25|2024-01-01|2024-01-08":        EvenSteps,
		"9:30|10:00|10:30":                        EvenSteps,
		"09.01.2024|10.01.2024|11.01.2024":        EvenSteps,
		".25 mg|.5 mg|.75 mg|1 mg":                EvenSteps,
		"No.9|No.10|No.11":                        EvenSteps,
		"–10 C|–5 C|0 C":                          EvenSteps,
		"log_-2|log_-1|log_0":                     EvenSteps,
		"plot_9|plot_10|plot_11":                  EvenSteps,
		"1e-5 M|1e-4 M|1e-3 M":                    InOrder,
		"1 day|2 days|7 days":                     InOrder,
		"2020-Q1|2020-Q2|2021-Q1":                 InOrder,
		"2020-W19|2020-W20|2021-W01":              InOrder,
		"2021-W51|2021-W52|2022-W01":              EvenSteps,
		"1 month|2 weeks|3 days":                  NoOrder,
		"1/2 dose|1/4 dose|1/8 dose":              NoOrder,
		"v1.10|v1.8|v1.9":                         NoOrder,
		"W1|W2|W8":                                InOrder,
		"High|Low|Medium":                         NoOrder,
		"W|W1|W2":                                 NoOrder,
		"W01|W1|W2":                               NoOrder,
		"T0|T1|T-1":                               NoOrder,
		"1 h|2 h|30 min":                          NoOrder,
		"1,000 mg|500 mg":                         NoOrder,
		"01.03.2024|15.02.2024|20.01.2024":        NoOrder,
		"1/2024|11/2023|12/2023":                  NoOrder,
		"Apr 2024|Feb 2024|Mar 2024":              NoOrder,
		"a9b2|a9b10|a10b1|b1":                     NoOrder,
		"site 2, plot 9|site 2, plot 10|site two": NoOrder,
	} {
		sorted := strings.Split(list, "|")
		reversed := slices.Clone(sorted)
		slices.Reverse(reversed)
		if levels, _ := Levels(reversed); !slices.Equal(levels, sorted) || EvidenceOf(levels) != want {
			t.Errorf("%s: got %q with the evidence %d, want %d", list, levels, EvidenceOf(levels), want)
		}
	}
}
