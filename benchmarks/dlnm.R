# The reference fit in R, for benchmarks/health.py: FILE OUTCOME EXPOSURE CURVE [LAST_DATE]
suppressMessages({library(dlnm); library(splines)})
given <- commandArgs(TRUE)
days <- read.csv(given[1])
days$date <- as.Date(days$date, if (grepl("/", days$date[1])) "%d/%m/%Y" else "%Y-%m-%d")
if (length(given) > 4) days <- days[days$date <= as.Date(given[5]), ]
x <- days[[given[3]]]
y <- days[[given[2]]]
fit <- function() {
  cross <- crossbasis(x, lag = 21, argvar = list(fun = "bs", degree = 2, knots = quantile(x, c(.1, .75, .9))),
                      arglag = list(knots = logknots(21, 3)))
  years <- length(unique(format(days$date, "%Y")))
  model <- glm(y ~ cross + weekdays(days$date) + ns(days$date, 8 * years), family = quasipoisson)
  tried <- crosspred(cross, model, at = quantile(x, 1:99 / 100), cen = median(x))
  least <- tried$predvar[which.min(tried$allRRfit)]
  list(least = least, curve = crosspred(cross, model, at = quantile(x, 0:200 / 200), cen = least))
}
seconds <- min(replicate(5, system.time(result <<- fit())[["elapsed"]]))
with(result$curve, write.csv(data.frame(exposure = predvar, rr = allRRfit, rr_low = allRRlow,
  rr_high = allRRhigh, least = result$least, seconds = seconds), given[4], row.names = FALSE))
