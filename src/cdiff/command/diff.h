/* `cotan diff`, from a job to its files. */
#ifndef COTAN_CDIFF_COMMAND_DIFF_H
#define COTAN_CDIFF_COMMAND_DIFF_H

#include "cdiff/command/request.h"

/* The program is zeroed; close it afterwards, even if this fails. It writes all files or none. */
void run_diff(Job *job, Program *program);

#endif
