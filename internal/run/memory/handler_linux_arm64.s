#include "go_asm.h"
#include "textflag.h"

#define SYS_write 64
#define SYS_exit_group 94
#define si_addr 16

// reported is set by the first thread to fault. The others fault again until it exits.
GLOBL reported<>(SB), NOPTR, $4

// void handler(int signal, siginfo_t *info, void *context)
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	MOVD si_addr(R1), R9
	MOVD $·mappings(SB), R10
	MOVD (R10), R10

search:
	CBZ  R10, unknown
	MOVD mapping_end(R10), R11
	CMP  R11, R9
	BHS  next
	MOVD mapping_start(R10), R11
	CMP  R11, R9
	BHS  found

next:
	MOVD mapping_next(R10), R10
	B    search

unknown:
	MOVD $·earlierHandler(SB), R9
	MOVD (R9), R9
	B    (R9)

found:
	MOVD   $reported<>(SB), R9
	MOVD   $1, R12
	LDAXRW (R9), R11
	CBNZW  R11, done
	STLXRW R12, (R9), R11
	CBNZW  R11, found
	MOVD   $2, R0
	MOVD   mapping_line(R10), R1
	MOVD   (mapping_line+8)(R10), R2
	MOVD   $SYS_write, R8
	SVC
	MOVD   $1, R0
	MOVD   $SYS_exit_group, R8
	SVC

done:
	RET

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	MOVD $handler<>(SB), R0
	MOVD R0, ret+0(FP)
	RET
