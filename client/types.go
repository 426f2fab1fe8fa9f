package client

import "hopring/internal/wire"

// The shapes of the API, under names that other modules can use. Package wire describes them.
//
//nolint:revive // One comment does for all.
type (
	Link       = wire.Link
	LinkFields = wire.LinkFields
	CreateLink = wire.CreateLink
	PatchLink  = wire.PatchLink
	BatchItem  = wire.BatchItem
	Rule       = wire.Rule
	Variant    = wire.Variant
	Change     = wire.Change

	User       = wire.User
	CreateUser = wire.CreateUser
	PatchUser  = wire.PatchUser
	Session    = wire.Session
	Key        = wire.Key
	CreateKey  = wire.CreateKey

	Domain       = wire.Domain
	DomainFields = wire.DomainFields

	Environment    = wire.Environment
	SetEnvironment = wire.SetEnvironment
	Promotion      = wire.Promotion
	Release        = wire.Release
	VanityDiff     = wire.VanityDiff
	VanityEvent    = wire.VanityEvent
	VanityTest     = wire.VanityTest

	ImportBatch  = wire.ImportBatch
	ImportRow    = wire.ImportRow
	RowResult    = wire.RowResult
	ImportReport = wire.ImportReport

	Stats       = wire.Stats
	Overview    = wire.Overview
	VanityStats = wire.VanityStats
	Hot         = wire.Hot

	Status  = wire.Status
	Removal = wire.Removal
	// Verification is a group's replicas, compared.
	Verification  = wire.Verification
	Setting       = wire.Setting
	BackupOptions = wire.BackupOptions
)

// Set returns a field with a value.
func Set[T any](value T) wire.Optional[T] { return wire.Set(value) }

// Null returns a field that clears what it names.
func Null[T any]() wire.Optional[T] { return wire.Null[T]() }
