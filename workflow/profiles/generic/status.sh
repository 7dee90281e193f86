#!/bin/sh
# Says whether the PBS job with this ID is running, or ended in success or failed. Without it,
# Snakemake would wait for ever on a job that the scheduler has killed.

# PBS Pro shows a job that has ended only with -x. To Torque, -x means XML.
said=$(qstat -f "$1" 2>&1) || case $? in
    126 | 127) echo "$said" >&2; exit 1 ;;
    *) case $said in *finished*) said=$(qstat -x -f "$1" 2>&1) ;; esac ;;
esac

field() { printf '%s\n' "$said" | sed -n "s/^ *$1 = //p"; }

case $(field job_state) in
    F | C | X) [ "$(field '[Ee]xit_status')" = 0 ] && echo success || echo failed ;;
    "")
        # A job that the server has forgotten is judged by its output, for which Snakemake looks
        # next. A server that does not answer is asked again.
        case $said in *"Unknown Job"* | *finished*) echo success ;; *) echo running ;; esac
        ;;
    *) echo running ;;
esac
