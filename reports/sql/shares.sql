-- The interval of each share. Of no trials, nothing is known.
SELECT figure, if(trials > 0, wilson(successes / trials, trials), [0, 1]) AS interval FROM counted
