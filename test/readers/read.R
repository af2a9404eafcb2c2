# Prints the draws of m[2,1] as each reader finds them, in each folder of the argument.
for (folder in list.dirs(commandArgs(TRUE), recursive = FALSE)) {
  files <- Sys.glob(file.path(folder, "chain-*.csv"))
  has_gradients <- any(grepl("divergent__", readLines(files[1])))
  stanfit <- rstan::read_stan_csv(files)
  stopifnot(length(capture.output(print(stanfit, pars = "m"))) > 6)
  read <- list(
    posterior = posterior::as_draws_df(read.csv(file.path(folder, "draws.csv"), check.names = FALSE)),
    rstan = posterior::as_draws_array(as.array(stanfit)),
    read_cmdstan_csv = cmdstanr::read_cmdstan_csv(files)$post_warmup_draws,
    as_cmdstan_fit = cmdstanr::as_cmdstan_fit(files, check_diagnostics = has_gradients)$draws()
  )
  for (reader in names(read)) {
    column <- function(name) posterior::extract_variable(read[[reader]], name)
    stopifnot(is.na(column("odd[1]")), column("odd[2]") == Inf, column("odd[3]") == -Inf)
    cat(basename(folder), reader, sprintf("%.17g", column("m[2,1]")), "\n")
  }
}
