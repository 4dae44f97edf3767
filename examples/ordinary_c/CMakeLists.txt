find_library(LBFGS_LIBRARY lbfgs REQUIRED)
pkg_check_modules(CMINPACK REQUIRED IMPORTED_TARGET cminpack)

# The request is an annotation in predators.c.
add_executable(fit_ode fit_ode.c predators.c)
cotan_diff(fit_ode misfit_rev SOURCES predators.c)
target_link_libraries(fit_ode PRIVATE ${LBFGS_LIBRARY} m)

add_executable(fit_peak fit_peak.c peak.c)
cotan_diff(fit_peak jacobian SOURCES peak.c
           OPTIONS --fn residuals --forward --name jacobian --width any --dupv p,r:any)
target_link_libraries(fit_peak PRIVATE PkgConfig::CMINPACK m)
