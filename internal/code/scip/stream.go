package scip

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	pb "github.com/scip-code/scip/bindings/go/scip"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

// MaxDocument is the size in bytes of the largest record, which describes one source file. An index may have any number.
const MaxDocument = 128 << 20

// The fields of SCIP's Index.
const (
	metadataField = 1
	documentField = 2
)

var errNotSCIP = errors.New("it is not a SCIP index")

// stream visits an index's documents, holding one at a time. The bindings' own reader allocates whatever size a damaged file states.
func stream(ctx context.Context, r io.Reader, visit func(*pb.Metadata, *pb.Document) error) error {
	in, options := bufio.NewReader(r), protodelim.UnmarshalOptions{MaxSize: MaxDocument}
	options.DiscardUnknown = true
	var metadata *pb.Metadata
	for ctx.Err() == nil {
		tag, err := in.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && metadata == nil:
			return errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return explain(err, true)
		case err != nil:
			return err
		}
		field, kind := protowire.DecodeTag(uint64(tag))
		if metadata == nil && (field != metadataField || kind != protowire.BytesType) {
			return errNotSCIP
		} else if kind != protowire.BytesType {
			return errors.New("it is damaged")
		}
		var message proto.Message = new(emptypb.Empty)
		switch field {
		case metadataField:
			message = new(pb.Metadata)
		case documentField:
			message = new(pb.Document)
		}
		if err := options.UnmarshalFrom(in, message); err != nil {
			return explain(err, metadata != nil)
		}
		switch message := message.(type) {
		case *pb.Metadata:
			metadata = message
		case *pb.Document:
			if err := visit(metadata, message); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

func explain(err error, hasBegun bool) error {
	_, isTooLarge := errors.AsType[*protodelim.SizeTooLargeError](err)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		if hasBegun {
			return errors.New("it is cut off")
		}
		return errors.New("it is cut off, or not a SCIP index")
	case !hasBegun:
		return errNotSCIP
	case isTooLarge:
		return fmt.Errorf("it is damaged, or describes one file in more than %d MiB", MaxDocument>>20)
	}
	return fmt.Errorf("it is damaged: %w", err)
}
