# Fits a program of brms at CHAINMILL_URL, and gives brms the draws.
library(httr)
server <- Sys.getenv("CHAINMILL_URL")
rows <- read.csv("../../examples/files/reaction.csv")
fit <- brms::brm(log(rt) ~ practice + (1 | group), rows, empty = TRUE)

data <- tempfile(fileext = ".json")
cmdstanr::write_stan_json(unclass(brms::standata(fit)), data)
parts <- list(model = as.character(brms::stancode(fit)), data = upload_file(data), request = '{"seed": 1}')
job <- content(stop_for_status(POST(paste0(server, "/v1/jobs?wait=5m"), body = parts)))
archive <- tempfile()
stop_for_status(GET(paste0(server, "/v1/jobs/", job$id, "/draws?format=stan-csv"), write_disk(archive)))

fit$fit <- rstan::read_stan_csv(unzip(archive, exdir = tempdir()))
fit <- brms::rename_pars(fit)

print(summary(fit))
slope <- summary(fit)$fixed["practice", ]
least_squares <- coef(lm(log(rt) ~ practice + group, rows))[["practice"]]
stopifnot(
  abs(slope$Estimate - least_squares) < 5 * slope$Est.Error / sqrt(slope$Bulk_ESS),
  nrow(predict(fit)) == nrow(rows),
  is.finite(brms::loo(fit)$estimates),
  "divergent__" %in% brms::nuts_params(fit)$Parameter
)
