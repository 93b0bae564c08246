#include "go_asm.h"
#include "textflag.h"

#define SYS_write 1
#define SYS_exit_group 231
#define si_addr 16

// reported is set by the first thread to fault. The others fault again until it exits.
GLOBL reported<>(SB), NOPTR, $4

// void handler(int signal, siginfo_t *info, void *context)
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ si_addr(SI), AX
	MOVQ ·mappings(SB), R10

search:
	TESTQ R10, R10
	JZ    unknown
	CMPQ  AX, mapping_end(R10)
	JAE   next
	CMPQ  AX, mapping_start(R10)
	JAE   found

next:
	MOVQ mapping_next(R10), R10
	JMP  search

unknown:
	MOVQ ·earlierHandler(SB), AX
	JMP  AX

found:
	MOVL  $1, AX
	XCHGL AX, reported<>(SB)
	TESTL AX, AX
	JNZ   done
	MOVQ  $2, DI
	MOVQ  mapping_line(R10), SI
	MOVQ  (mapping_line+8)(R10), DX
	MOVQ  $SYS_write, AX
	SYSCALL
	MOVQ  $1, DI
	MOVQ  $SYS_exit_group, AX
	SYSCALL

done:
	RET

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	LEAQ handler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
