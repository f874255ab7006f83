package deploy

import (
	"slices"
	"time"
)

// Role says what a token may do. Each includes those before it.
type Role string

// The roles, least first.
const (
	RoleViewer   Role = "viewer"
	RoleDeployer Role = "deployer"
	RoleOperator Role = "operator"
	RoleAdmin    Role = "admin"
)

// Includes reports whether r may do all that other may.
func (r Role) Includes(other Role) bool {
	order := []Role{RoleViewer, RoleDeployer, RoleOperator, RoleAdmin}
	return slices.Index(order, r) >= slices.Index(order, other)
}

// Token is a credential, without its secret.
type Token struct {
	ID   string
	Name string
	Role Role
	// Stacks and Services confine the token. Nil means all.
	Stacks     []string
	Services   []string
	CreatedAt  time.Time
	ExpiresAt  *time.Time
	RevokedAt  *time.Time
	LastUsedAt *time.Time
}

// SeesStack reports whether the stack is in the token's scope.
func (t Token) SeesStack(stack string) bool {
	return t.Stacks == nil || slices.Contains(t.Stacks, stack)
}

// SeesService reports whether the service is in the token's scope.
func (t Token) SeesService(service Address) bool {
	return t.Services == nil || slices.ContainsFunc(t.Services, service.Matches)
}

// Sees reports whether a run or plan of these services is in the token's scope. Nil stands for the whole stack.
func (t Token) Sees(stack string, services []Address) bool {
	return t.SeesStack(stack) && (t.Services == nil ||
		services != nil && !slices.ContainsFunc(services, func(service Address) bool { return !t.SeesService(service) }))
}

// Actor is the caller of one request.
type Actor struct {
	Token
	RequestID string
}

// AuditEntry says who did what, or tried to.
type AuditEntry struct {
	ID        int64
	At        time.Time
	Actor     string
	Action    string
	Stack     string
	Subject   string
	Refused   bool
	Detail    string
	RequestID string
}

// Page asks for part of a list.
type Page struct {
	Limit int
	// Cursor is empty for the first page.
	Cursor string
}

// List is one page of a list.
type List[T any] struct {
	Items []T
	// NextCursor is empty on the last page.
	NextCursor string
}
