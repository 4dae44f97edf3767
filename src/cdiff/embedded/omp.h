/* Stands for <omp.h>, which belongs to a compiler, and which libclang may lack. */
int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
int omp_get_num_procs(void);
int omp_in_parallel(void);
void omp_set_num_threads(int count);
void omp_set_dynamic(int is_dynamic);
double omp_get_wtime(void);
